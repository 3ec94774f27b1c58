// A guest's granted folders, in the shim's file system. That is in memory: a file is read from disk when the guest
// first uses it, and nothing is written back.
import { decodeUtf8, shell, shim } from "./shell.mjs";

const { file: files } = shell.os;

/**
 * Gives a property its value when it is first read, unless it was set before.
 * @template {object} T
 * @param {T} object
 * @param {keyof T} name
 * @param {() => unknown} load
 * @returns {T}
 */
function withLazy(object, name, load) {
  /** @param {unknown} value */
  const set = (value) => Object.defineProperty(object, name, { value, writable: true });
  return Object.defineProperty(object, name, { get: () => set(load())[name], set, configurable: true });
}

/**
 * @param {string} path
 * @param {InstanceType<typeof shim.Directory>} folder
 * @returns {InstanceType<typeof shim.Directory>}
 */
function filledFrom(path, folder) {
  const names = files.listDir(path).filter((name) => name !== "." && name !== "..");
  return withLazy(folder, "contents", () => new Map(names.map((name) => [name, entry(`${path}/${decodeUtf8(name)}`)])));
}

/**
 * @param {string} path
 * @returns {InstanceType<typeof shim.Inode>}
 */
function entry(path) {
  try {
    return filledFrom(path, new shim.Directory([]));
  } catch {
    // The shell can tell a file from a folder only by failing to list it.
    return withLazy(new shim.File([]), "data", () => files.readFile(path, "binary"));
  }
}

/**
 * @param {string} guest The name that the guest knows it by, as a byte string.
 * @param {string} host
 */
export function grantedFolder(guest, host) {
  const granted = new shim.PreopenDirectory(guest, new Map());
  filledFrom(host, granted.dir);
  return granted;
}

/**
 * The shim copies all of a file for each write past its end, which takes quadratic time. This makes room first, in a
 * buffer that doubles.
 * @param {InstanceType<typeof shim.File>} file
 * @param {number} size
 */
function grow(file, size) {
  if (size > file.data.buffer.byteLength) {
    const larger = new Uint8Array(2 * size);
    larger.set(file.data);
    file.data = larger.subarray(0, size);
  } else if (size > file.data.length) {
    file.data = new Uint8Array(file.data.buffer, 0, size);
  }
}

export function makeWritesLinear() {
  const { prototype } = shim.OpenFile;
  const { fd_write: write, fd_pwrite: writeAt } = prototype;
  prototype.fd_write = function (bytes) {
    grow(this.file, Number(this.file_pos) + bytes.length);
    return write.call(this, bytes);
  };
  prototype.fd_pwrite = function (bytes, offset) {
    grow(this.file, Number(offset) + bytes.length);
    return writeAt.call(this, bytes, offset);
  };
}

// A guest's standard streams. The shell can read and write only text, or else whole files.
import { encodeUtf8, shell, shim, toBytes, toByteString } from "./shell.mjs";

const { file: files } = shell.os;

/**
 * @param {string} device
 * @returns {InstanceType<typeof shim.OpenFile> | undefined} A copy of the stream, unless it is a pipe or a terminal.
 */
function copyOf(device) {
  try {
    return new shim.OpenFile(new shim.File(files.readFile(device, "binary").buffer));
  } catch {
    return undefined;
  }
}

/** Standard input that arrives a line at a time, as a worker's requests do. */
class Lines extends shim.Fd {
  /** @type {Uint8Array} */
  #unread = new Uint8Array();

  /** @param {number} size */
  fd_read(size) {
    if (this.#unread.length === 0) {
      const line = shell.readline();
      this.#unread = toBytes(line === null ? "" : `${encodeUtf8(line)}\n`);
    }
    const data = this.#unread.subarray(0, size);
    this.#unread = this.#unread.subarray(size);
    return { ret: shim.wasi.ERRNO_SUCCESS, data };
  }
}

export function standardInput() {
  return copyOf("/dev/stdin") ?? new Lines();
}

/**
 * Standard output or error. ASCII text is written at once. Other bytes can be written only by replacing the whole
 * file, so from the first of those, a stream that is a file is kept in memory until the guest ends.
 */
export class Output extends shim.Fd {
  #device;
  #handle;
  /** @type {InstanceType<typeof shim.OpenFile> | undefined} */
  #held;

  /**
   * @param {string} device
   * @param {object} handle The shell's own.
   */
  constructor(device, handle) {
    super();
    this.#device = device;
    this.#handle = handle;
  }

  /** A character device would be taken for a terminal, and make the guest's C library write every line by itself. */
  fd_fdstat_get() {
    const fdstat = new shim.wasi.Fdstat(shim.wasi.FILETYPE_UNKNOWN, 0);
    fdstat.fs_rights_base = BigInt(shim.wasi.RIGHTS_FD_WRITE);
    return { ret: shim.wasi.ERRNO_SUCCESS, fdstat };
  }

  fd_filestat_get() {
    return { ret: shim.wasi.ERRNO_SUCCESS, filestat: new shim.wasi.Filestat(0n, shim.wasi.FILETYPE_UNKNOWN, 0n) };
  }

  /** @param {Uint8Array} bytes */
  fd_write(bytes) {
    if (this.#held) {
      this.#held.fd_write(bytes);
    } else if (bytes.every((byte) => byte > 0 && byte < 0x80)) {
      files.redirect(this.#handle);
      shell.putstr(toByteString(bytes));
    } else if ((this.#held = copyOf(this.#device))) {
      this.#held.fd_seek(0n, shim.wasi.WHENCE_END);
      this.#held.fd_write(bytes);
    } else {
      files.writeTypedArrayToFile(this.#device, bytes);
    }
    return { ret: shim.wasi.ERRNO_SUCCESS, nwritten: bytes.length };
  }

  /** Writes what was kept in memory. */
  finish() {
    if (this.#held) {
      files.writeTypedArrayToFile(this.#device, this.#held.file.data);
    }
  }
}

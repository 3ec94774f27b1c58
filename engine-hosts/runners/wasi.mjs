// Runs a WASI command on Node or Bun: wasi.mjs MODULE [INVOCATION]
import { existsSync, readFileSync, realpathSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { TextDecoder } from "node:util";
import { WASI } from "node:wasi";

// Only Bun needs it, and loading it would lengthen Node's start-up.
const crypto = process.versions.bun ? await import("node:crypto") : undefined;

const SUCCESS = 0;
const FAULT = 21;
const NO_ENTRY = 44;
const CREATE = 1;
const TRAP_STATUS = 134;

const [path, invocation = "{}"] = process.argv.slice(2);
/** @type {{ args?: string[], env?: [string, string][], grants?: [string, string][] }} */
const { args = [], env = [], grants = [] } = JSON.parse(invocation);
const wasi = new WASI({
  version: "preview1",
  args: [path, ...args],
  env: Object.fromEntries(env),
  preopens: Object.fromEntries(grants.map(([guest, host]) => [guest, realpathSync(host)])),
  returnOnExit: false,
});

/** @type {WebAssembly.Memory} */
let memory;

/**
 * Bun's own random_get overwrites all of linear memory.
 * @param {number} address
 * @param {number} length
 * @returns {number}
 */
function randomGet(address, length) {
  if ((address >>> 0) + (length >>> 0) > memory.buffer.byteLength) {
    return FAULT;
  }
  crypto?.randomFillSync(new Uint8Array(memory.buffer, address >>> 0, length >>> 0));
  return SUCCESS;
}

/**
 * Bun's own path_open starts from the working folder, not the granted one, and reports success
 * for a file that is missing.
 * @param {number[]} parameters
 * @returns {number}
 */
function pathOpen(...parameters) {
  const [descriptor, , address, length, openFlags] = parameters;
  const folder = Reflect.get(wasi, "FD_MAP")?.get(descriptor)?.path;
  if (folder && (address >>> 0) + (length >>> 0) <= memory.buffer.byteLength) {
    process.chdir(folder);
    const name = new TextDecoder().decode(new Uint8Array(memory.buffer, address >>> 0, length >>> 0));
    if (!existsSync(openFlags & CREATE ? dirname(name) : name)) {
      return NO_ENTRY;
    }
  }
  return wasi.wasiImport.path_open(...parameters);
}

try {
  // Bun has no getImportObject().
  const mended = { ...wasi.wasiImport, random_get: randomGet, path_open: pathOpen };
  const imports = process.versions.bun ? mended : wasi.wasiImport;
  const module = new WebAssembly.Module(readFileSync(path));
  const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: imports });
  memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
  wasi.start(instance);
} catch (error) {
  writeSync(2, `${error}\n`);
  process.exit(error instanceof WebAssembly.RuntimeError ? TRAP_STATUS : 1);
}

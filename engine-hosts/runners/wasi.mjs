// Runs a WASI command on Node or Bun: wasi.mjs MODULE [INVOCATION]
import { randomFillSync } from "node:crypto";
import { readFileSync, realpathSync, writeSync } from "node:fs";
import process from "node:process";
import { WASI } from "node:wasi";

const SUCCESS = 0;
const FAULT = 21;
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
  randomFillSync(new Uint8Array(memory.buffer, address >>> 0, length >>> 0));
  return SUCCESS;
}

try {
  // Bun has no getImportObject().
  const imports = process.versions.bun ? { ...wasi.wasiImport, random_get: randomGet } : wasi.wasiImport;
  const module = new WebAssembly.Module(readFileSync(path));
  const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: imports });
  memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
  wasi.start(instance);
} catch (error) {
  writeSync(2, `${error}\n`);
  process.exit(error instanceof WebAssembly.RuntimeError ? TRAP_STATUS : 1);
}

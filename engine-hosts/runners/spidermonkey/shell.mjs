// What SpiderMonkey's shell offers a script, and the WASI shim, whose path is the script's first argument.

/**
 * @typedef {object} Files
 * @property {(path: string, as: "binary") => Uint8Array<ArrayBuffer>} readFile Throws unless the file can seek.
 * @property {(path: string, bytes: Uint8Array) => void} writeTypedArrayToFile Replaces the file's contents.
 * @property {(path: string) => string[]} listDir Each character of a name is one byte.
 * @property {(to?: object) => object} redirect Sets where `putstr` writes, and returns where it wrote before.
 * @property {() => object} redirectErr Returns standard error.
 */

/**
 * @typedef {object} Shell
 * @property {string[]} scriptArgs
 * @property {{ file: Files }} os
 * @property {() => string | null} readline
 * @property {(text: string) => void} putstr
 * @property {(status: number) => never} quit
 * @property {() => number} timeSinceCreation Monotonic milliseconds, to the nanosecond.
 * @property {{ now: () => number }} performance
 */

/** @type {Shell} */
export const shell = /** @type {any} */ (globalThis);

/** @type {typeof import("@bjorn3/browser_wasi_shim")} */
export const shim = await import(shell.scriptArgs[0]);

/** More arguments than this could overflow the stack. */
const BYTES_PER_CALL = 8192;

/**
 * A byte string has one character for each byte.
 * @param {Uint8Array} bytes
 * @returns {string}
 */
export function toByteString(bytes) {
  let text = "";
  for (let start = 0; start < bytes.length; start += BYTES_PER_CALL) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + BYTES_PER_CALL));
  }
  return text;
}

/**
 * @param {string} byteString
 * @returns {Uint8Array}
 */
export function toBytes(byteString) {
  return Uint8Array.from(byteString, (character) => character.charCodeAt(0));
}

/**
 * @param {string} text
 * @returns {string} Its UTF-8, as a byte string.
 */
export function encodeUtf8(text) {
  return unescape(encodeURIComponent(text));
}

/**
 * @param {string} byteString
 * @returns {string}
 */
export function decodeUtf8(byteString) {
  return decodeURIComponent(escape(byteString));
}

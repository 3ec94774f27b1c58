// Runs a WASI command on SpiderMonkey's shell: js --module spidermonkey.mjs -- SHIM MODULE [INVOCATION]
import { grantedFolder, makeWritesLinear } from "./folders.mjs";
import { encodeUtf8, shell, shim, toBytes, toByteString } from "./shell.mjs";
import { Output, standardInput } from "./streams.mjs";

const FAILURE_STATUS = 1;
const HIGHEST_SHELL_STATUS = 127;

// The shell lacks these classes. Every string that the shim gets from us is a byte string, so they only copy.
Object.assign(globalThis, {
  TextEncoder: class {
    encode = toBytes;
  },
  TextDecoder: class {
    decode = toByteString;
  },
});
// The shim takes this for its monotonic clock, but the shell's is the time of day, in whole microseconds.
shell.performance.now = shell.timeSinceCreation;
makeWritesLinear();

const [, path, invocation = "{}"] = shell.scriptArgs;
/** @type {{ args?: string[], env?: [string, string][], grants?: [string, string][] }} */
const { args = [], env = [], grants = [] } = JSON.parse(invocation);
const { file: files } = shell.os;
const stdout = new Output("/dev/stdout", files.redirect());
const stderr = new Output("/dev/stderr", files.redirectErr());
const wasi = new shim.WASI(
  [path, ...args].map(encodeUtf8),
  env.map(([name, value]) => encodeUtf8(`${name}=${value}`)),
  [standardInput(), stdout, stderr, ...grants.map(([guest, host]) => grantedFolder(encodeUtf8(guest), host))],
  { debug: false },
);

let status = FAILURE_STATUS;
try {
  const module = new WebAssembly.Module(files.readFile(path, "binary"));
  const instance = new WebAssembly.Instance(module, { wasi_snapshot_preview1: wasi.wasiImport });
  status = wasi.start(/** @type {Parameters<typeof wasi.start>[0]} */ (/** @type {unknown} */ (instance)));
} catch (error) {
  stderr.fd_write(toBytes(encodeUtf8(`${error}\n`)));
}
stdout.finish();
stderr.finish();
shell.quit(Math.min(status >>> 0, HIGHEST_SHELL_STATUS));

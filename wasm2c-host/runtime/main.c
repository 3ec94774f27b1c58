/* Instantiates the module and runs its _start. */
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "wasi.h"

/* The status with which Wasmtime reports a trap: 128 + SIGABRT. */
#define TRAP_STATUS 134

/* WASM_RT_TRAP_HANDLER. It may run in a signal handler, on a small stack. */
void guest_trapped(wasm_rt_trap_t trap)
{
    const char *parts[] = { "wasm trap: ", wasm_rt_strerror(trap), "\n" };

    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
        if (write(STDERR_FILENO, parts[part], strlen(parts[part])) < 0) {
            break;
        }
    }
    _exit(TRAP_STATUS);
}

int main(int argc, char **argv)
{
    static w2c_guest guest;

    wasm_rt_init();
    wasi_init(w2c_guest_memory(&guest), argc, argv);
    /* One argument for each module that the guest imports from. Our imports keep no state there. */
    wasm2c_guest_instantiate(&guest GUEST_IMPORT_ARGUMENTS);
    w2c_guest_0x5Fstart(&guest);
    return 0;
}

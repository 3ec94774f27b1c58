/* Instantiates the module and runs its _start. */
#include "instantiate.h"

/* WASM_RT_TRAP_HANDLER. */
void guest_trapped(wasm_rt_trap_t trap)
{
    exit_with_trap(wasm_rt_strerror(trap));
}

void guest_run(void)
{
    prepare_runtime();
#if GUEST_CALLS_WASI
    wasi_use_memory(&w2c_guest_memory(&guest)->data, &w2c_guest_memory(&guest)->size);
#endif
    wasm2c_guest_instantiate(&guest);
    w2c_guest_0x5Fstart(&guest);
}

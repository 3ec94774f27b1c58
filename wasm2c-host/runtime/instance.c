/* Instantiates the module and runs its _start. */
#include "module.h"
#include "process.h"

#if GUEST_HAS_EXCEPTIONS
#include "wasm-rt-exceptions.h"
#endif

const char guest_cpu[] = GUEST_CPU;

/* WASM_RT_TRAP_HANDLER. */
void guest_trapped(wasm_rt_trap_t trap)
{
    exit_with_trap(wasm_rt_strerror(trap));
}

void guest_run(void)
{
    static w2c_guest guest;

#if WASM_RT_USE_SEGUE
    require_segue();
#endif
    wasm_rt_init();
#if GUEST_CALLS_WASI
    wasi_use_memory(&w2c_guest_memory(&guest)->data, &w2c_guest_memory(&guest)->size);
#endif
#if GUEST_HAS_EXCEPTIONS
    static wasm_rt_jmp_buf outermost;
    wasm_rt_set_unwind_target(&outermost);
    if (wasm_rt_try(outermost)) {
        guest_trapped(WASM_RT_TRAP_UNCAUGHT_EXCEPTION);
    }
#endif
    /* One argument for each module that the guest imports from. Our imports keep no state there. */
    wasm2c_guest_instantiate(&guest GUEST_IMPORT_ARGUMENTS);
    w2c_guest_0x5Fstart(&guest);
}

/* The module's one instance. */
#include "module.h"
#include "process.h"

#if GUEST_HAS_EXCEPTIONS
#include "wasm-rt-exceptions.h"

/* A macro, as it must return a second time into its caller. */
#define TRAP_ON_UNCAUGHT_EXCEPTION()                        \
    static wasm_rt_jmp_buf outermost;                       \
    wasm_rt_set_unwind_target(&outermost);                  \
    if (wasm_rt_try(outermost)) {                           \
        guest_trapped(WASM_RT_TRAP_UNCAUGHT_EXCEPTION);     \
    }
#else
#define TRAP_ON_UNCAUGHT_EXCEPTION()
#endif

const char guest_cpu[] = GUEST_CPU;
static w2c_guest guest;

static void prepare_runtime(void)
{
    const uint8_t *base = NULL;

#ifdef GUEST_STREAMLINED_BYTES
    base = reserve_memory(GUEST_STREAMLINED_BYTES);
#endif
#ifdef GUEST_HUGE_PAGES
    grow_in_huge_pages();
#endif
#if defined(GUEST_SEGUE) || WASM_RT_USE_SEGUE
    start_segue(base);
#endif
    wasm_rt_init();
}

static void instantiate(void)
{
    /* One argument for each module that the guest imports from. Our imports keep no state there. */
    wasm2c_guest_instantiate(&guest GUEST_IMPORT_ARGUMENTS);
}

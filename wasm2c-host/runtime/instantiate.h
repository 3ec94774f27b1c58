/* The module's one instance. */
#include "process.h"

const char guest_cpu[] = GUEST_CPU;
w2c_guest guest;

void guest_trapped(wasm_rt_trap_t trap);

static void report_fault(bool is_out_of_bounds)
{
    guest_trapped(is_out_of_bounds ? WASM_RT_TRAP_OOB : WASM_RT_TRAP_EXHAUSTION);
}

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
    catch_faults(report_fault);
}

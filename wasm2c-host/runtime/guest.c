/* The translated module, or a piece of it, in one translation unit with the helpers that must be inlined into it. */
#include "guest.h"

#if GUEST_HAS_WIDE_IMPORTS
#include "wide.h"
#endif
#if GUEST_HAS_SIMD
#include "simd.h"
#endif
#ifdef GUEST_STREAMLINED_BYTES
#include "memory.h"
#endif

/* A trap is a signal, so this keeps each store's trap from moving past a loop. It emits no instruction. */
HELPER void w2c_memory_fence(struct w2c_memory *unused)
{
    __atomic_signal_fence(__ATOMIC_RELEASE);
}

#include GUEST_SOURCE

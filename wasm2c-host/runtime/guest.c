/* The translated module, or a piece of it, in one translation unit with the helpers that must be inlined into it. */
#include "module.h"

/* No symbol is emitted, so every piece of a module may define the helpers. */
#define HELPER __attribute__((always_inline, gnu_inline)) extern inline

#if GUEST_HAS_WIDE_IMPORTS
#include "wide.h"
#endif
#ifdef GUEST_STREAMLINED_BYTES
#include "memory.h"
#endif

#include GUEST_SOURCE

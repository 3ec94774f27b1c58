/* The translated module, or a piece of it, in one translation unit with the helpers that must be inlined into it. */
#include "module.h"

#if GUEST_HAS_WIDE_IMPORTS
#include "wide.h"
#endif

#include GUEST_SOURCE

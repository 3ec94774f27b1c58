/* The code that instantiates the module, in one translation unit with the helpers that are not inlined. */
#include "guest.h"

#ifdef GUEST_PAYLOAD_BYTES
#include "exceptions.c"
#endif
#ifdef GUEST_DATA_SEGMENTS
#include "data.c"
#endif

/* Callers pass only the import modules that they supply themselves. */
#define wasm2c_guest_instantiate(...) (wasm2c_guest_instantiate)(GUEST_INSTANTIATE_ARGUMENTS(__VA_ARGS__))

#include "instance.c"

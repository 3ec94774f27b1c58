/* The translated module's declarations, after the types that they may need. config.h is written for each module. */
#ifndef GUEST_H
#define GUEST_H

#include "config.h"

/* WABT declares these two types only where it sees an instruction or an export that uses them. */
#if GUEST_HAS_SIMD
#include <simde/wasm/simd128.h>
#define WASM_RT_SIMD_TYPE_DEFINED
typedef simde_v128_t v128;
#endif
#ifdef GUEST_PAYLOAD_BYTES
#include "exnref.h"
#endif

#include "module.h"

/* No symbol is emitted, so every piece of a module may define the helpers. */
#define HELPER __attribute__((always_inline, gnu_inline)) extern inline
#define HIDDEN __attribute__((visibility("hidden")))
/* A copy of another piece's function. It may be inlined, and any other call goes to the original. */
#define INLINE_COPY HIDDEN __attribute__((gnu_inline)) extern inline

#if !GUEST_IS_LIBRARY
extern HIDDEN w2c_guest guest;
#endif

/* The modules from which our rewrites import. The pointer that each helper gets is the guest's instance. */
struct w2c_memory;
struct w2c_repair;
struct w2c_wide;

#ifdef GUEST_PAYLOAD_BYTES
#include "exceptions.h"
#endif

#endif

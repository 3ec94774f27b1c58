/* Linear memory, for a module that was streamlined. docs/tuning.md says why this keeps every trap. */
#include "process.h"

/* reserve.c sets this before the module runs. As a constant, it need not be loaded again after each store. */
extern u8 *const guest_memory __attribute__((visibility("hidden")));

#define BY_POINTER(type) (*(type *) (guest_memory + address + offset))

#ifdef GUEST_SEGUE
/* The offset is added to a pointer, not to the integer. Only so can the compiler tell that two accesses from one
   address do not overlap, and keep a value in a register across a store to its neighbour. */
#define IN_MEMORY(type) (*(type __seg_gs *) ((u8 __seg_gs *) (u64) address + offset))
#else
#define IN_MEMORY BY_POINTER
#endif

#define LOAD(name, type) HELPER type w2c_memory_##name(struct w2c_memory *unused, u32 address, u64 offset)
#define STORE(name, type) HELPER void w2c_memory_##name(struct w2c_memory *unused, u32 address, type value, u64 offset)

/* A volatile load stays whole even if its value is unused, so it traps. Unlike the asm statement that WABT
   uses for that, it does not make the compiler forget what the memory holds.
   A counted loop goes by the pointer, so that it can become a call of memset or memcpy. */
#define ACCESSES(access_type, type)                                                       \
    typedef access_type access_type##_anywhere __attribute__((aligned(1), may_alias));    \
    LOAD(load_##access_type, type) { return IN_MEMORY(volatile access_type##_anywhere); } \
    LOAD(covered_load_##access_type, type) { return IN_MEMORY(access_type##_anywhere); }  \
    LOAD(counted_load_##access_type, type) { return BY_POINTER(access_type##_anywhere); } \
    STORE(store_##access_type, type) { IN_MEMORY(access_type##_anywhere) = value; }       \
    STORE(counted_store_##access_type, type) { BY_POINTER(access_type##_anywhere) = value; }

ACCESSES(u8, u32)
ACCESSES(s8, u32)
ACCESSES(u16, u32)
ACCESSES(s16, u32)
ACCESSES(u32, u32)
ACCESSES(u64, u64)
ACCESSES(f32, f32)
ACCESSES(f64, f64)
#if GUEST_HAS_SIMD
ACCESSES(v128, v128)
#endif

HELPER u64 w2c_memory_bytes(struct w2c_memory *unused)
{
    return guest_memory_bytes;
}

HELPER void w2c_memory_resized(struct w2c_memory *unused, u32 pages)
{
    guest_memory_bytes = (u64) pages << 16;
}

HELPER u8 *memory_span(u32 address, u32 length)
{
    if (__builtin_expect((u64) address + length > guest_memory_bytes, 0)) {
        wasm_rt_trap(WASM_RT_TRAP_OOB);
    }
    return guest_memory + address;
}

HELPER void w2c_memory_copy(struct w2c_memory *unused, u32 to, u32 from, u32 length)
{
    __builtin_memmove(memory_span(to, length), memory_span(from, length), length);
}

HELPER void w2c_memory_fill(struct w2c_memory *unused, u32 to, u32 byte, u32 length)
{
    __builtin_memset(memory_span(to, length), (int) byte, length);
}

#undef ACCESSES
#undef BY_POINTER
#undef IN_MEMORY
#undef LOAD
#undef STORE

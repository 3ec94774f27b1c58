/* The pending exception of a module whose exceptions were lowered to branches. */

struct guest_exception {
    /* The tag's index plus one, or 0 for no exception. */
    u32 tag;
    u64 payload[GUEST_PAYLOAD_BYTES / sizeof(u64)];
};

extern HIDDEN struct guest_exception guest_pending;

HELPER u32 w2c_repair_pending(struct w2c_repair *unused)
{
    return __builtin_expect(guest_pending.tag, 0);
}

HELPER void w2c_repair_set_pending(struct w2c_repair *unused, u32 tag)
{
    guest_pending.tag = tag;
}

/* The rewrite chose the offsets, and counted on these sizes. */
#define FIELD(name, type, bytes)                                                        \
    _Static_assert(sizeof(type) <= bytes, "a field of a payload");                      \
    HELPER void w2c_repair_put_##name(struct w2c_repair *unused, type value, u32 offset) \
    {                                                                                   \
        __builtin_memcpy((u8 *) guest_pending.payload + offset, &value, sizeof value);  \
    }                                                                                   \
    HELPER type w2c_repair_get_##name(struct w2c_repair *unused, u32 offset)            \
    {                                                                                   \
        type value;                                                                     \
        __builtin_memcpy(&value, (u8 *) guest_pending.payload + offset, sizeof value);  \
        return value;                                                                   \
    }

FIELD(u32, u32, 8)
FIELD(u64, u64, 8)
FIELD(f32, f32, 8)
FIELD(f64, f64, 8)
FIELD(funcref, wasm_rt_funcref_t, 32)
FIELD(externref, wasm_rt_externref_t, 8)
FIELD(exnref, wasm_rt_exnref_t, 8)
#if GUEST_HAS_SIMD
FIELD(v128, v128, 16)
#endif

#undef FIELD

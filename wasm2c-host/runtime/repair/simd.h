/* The SIMD instructions that SIMDe 0.8.2 gets wrong. */

typedef u32 u32x4 __attribute__((vector_size(16)));
typedef u64 u64x2 __attribute__((vector_size(16)));
typedef f32 f32x4 __attribute__((vector_size(16)));

/* Without AVX-512, SIMDe gives 0x80000000 for every lane from 2^31 up to 2^32. */
HELPER v128 w2c_repair_trunc_sat_f32x4_u(struct w2c_repair *unused, v128 vector)
{
    f32x4 lanes = (f32x4) vector;
    u32x4 too_large = (u32x4) (lanes >= 0x1p32f);
    /* A NaN is not positive. C defines the conversion only for lanes in range. */
    u32x4 in_range = (u32x4) lanes & (u32x4) (lanes > 0.0f) & ~too_large;

    return (v128) (__builtin_convertvector((f32x4) in_range, u32x4) | too_large);
}

/* Without SSE4.1, SIMDe compares the lanes as floats, and so takes the bits of -0.0 for zero. */
HELPER u32 w2c_repair_i64x2_all_true(struct w2c_repair *unused, v128 vector)
{
    return ((u64x2) vector)[0] != 0 && ((u64x2) vector)[1] != 0;
}

/* The wide-arithmetic instructions, which reach wasm2c as imports because it cannot translate them. */

#define WIDE_HELPER HELPER struct wasm_multi_jj

typedef unsigned __int128 u128;
typedef __int128 s128;

WIDE_HELPER wide_split(u128 value)
{
    return (struct wasm_multi_jj) { (u64) value, (u64) (value >> 64) };
}

static inline u128 wide_join(u64 low, u64 high)
{
    return (u128) high << 64 | low;
}

WIDE_HELPER w2c_wide_add128(struct w2c_wide *unused, u64 a_low, u64 a_high, u64 b_low, u64 b_high)
{
    return wide_split(wide_join(a_low, a_high) + wide_join(b_low, b_high));
}

WIDE_HELPER w2c_wide_sub128(struct w2c_wide *unused, u64 a_low, u64 a_high, u64 b_low, u64 b_high)
{
    return wide_split(wide_join(a_low, a_high) - wide_join(b_low, b_high));
}

WIDE_HELPER w2c_wide_mul_wide_s(struct w2c_wide *unused, u64 a, u64 b)
{
    return wide_split((u128) ((s128) (s64) a * (s64) b));
}

WIDE_HELPER w2c_wide_mul_wide_u(struct w2c_wide *unused, u64 a, u64 b)
{
    return wide_split((u128) a * b);
}

/* Four functions that cost about the same natively. The first argument plants one cause in `planted`, and the second
 * is the number of rounds. The other three do scalar work that WebAssembly does as fast. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __SSE4_2__
#include <nmmintrin.h>
#endif

#define APART __attribute__((noinline))
#define SCALAR(name, shift)                            \
    APART static uint64_t name(uint64_t x)             \
    {                                                  \
        for (int i = 0; i < 40000; i++) {              \
            x = (x ^ x >> shift) * 0x9e3779b97f4a7c15; \
        }                                              \
        return x;                                      \
    }

SCALAR(first, 29)
SCALAR(second, 30)
SCALAR(third, 31)
SCALAR(planted_none, 32)

static uint8_t bytes[2][8192];

APART static uint64_t planted_wide(uint64_t x)
{
    for (int i = 0; i < 40000; i++) {
        unsigned __int128 product = (unsigned __int128) x * (x ^ 0x9e3779b97f4a7c15);
        x = (uint64_t) product + (uint64_t) (product >> 64) + (uint64_t) i;
    }
    return x;
}

APART static uint64_t planted_simd(uint64_t x)
{
    for (int pass = 0; pass < 100; pass++) {
        for (size_t i = 0; i < sizeof bytes[0]; i++) {
            bytes[0][i] = (uint8_t) (bytes[0][i] + (bytes[1][i] ^ (uint8_t) x));
        }
        x += bytes[0][x % sizeof bytes[0]];
    }
    return x;
}

APART static uint64_t planted_special(uint64_t x)
{
    uint32_t crc = (uint32_t) x;

    for (uint32_t i = 0; i < 30000; i++) {
#ifdef __SSE4_2__
        crc = _mm_crc32_u8(crc, (uint8_t) i);
#else
        crc ^= (uint8_t) i;
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (0x82f63b78 & -(crc & 1));
        }
#endif
    }
    return x + crc;
}

APART static uint64_t planted_library(uint64_t x)
{
    double sum = (double) (x % 1000);

    for (int i = 0; i < 20000; i++) {
        sum = fma(sum, 0.999, 1.25);
    }
    return x + (uint64_t) sum;
}

/* Natively, the freed block is used again. In the module, each round grows the memory and touches new pages. */
APART static uint64_t planted_allocator(uint64_t x)
{
    volatile uint8_t *block = malloc(1 << 20);

    for (size_t i = 0; i < 1 << 20; i += 4096) {
        block[i] = (uint8_t) x;
    }
#ifndef __wasm__
    free((void *) block);
#endif
    return x + 1;
}

static uint64_t add(uint64_t x) { return x + 0x1234567; }
static uint64_t (*volatile steps[2])(uint64_t) = { add, add };

APART static uint64_t planted_indirect(uint64_t x)
{
    for (int i = 0; i < 60000; i++) {
        x = steps[i & 1](x);
    }
    return x;
}

APART static uint64_t planted_wasi(uint64_t x)
{
    struct timespec now;

    for (int i = 0; i < 2000; i++) {
        x += (uint64_t) clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return x;
}

int main(int argc, char **argv)
{
    const char *cause = argc > 2 ? argv[1] : "none";
    uint64_t x = 1;

    memset(bytes[1], argc, sizeof bytes[1]);
    for (int round = argc > 2 ? atoi(argv[2]) : 1; round > 0; round--) {
        x = third(second(first(x + (uint64_t) round)));
        x = strcmp(cause, "wide") == 0        ? planted_wide(x)
            : strcmp(cause, "simd") == 0      ? planted_simd(x)
            : strcmp(cause, "special") == 0   ? planted_special(x)
            : strcmp(cause, "library") == 0   ? planted_library(x)
            : strcmp(cause, "allocator") == 0 ? planted_allocator(x)
            : strcmp(cause, "indirect") == 0  ? planted_indirect(x)
            : strcmp(cause, "wasi") == 0      ? planted_wasi(x)
                                              : planted_none(x);
    }
    printf("%llu\n", (unsigned long long) x);
    return 0;
}

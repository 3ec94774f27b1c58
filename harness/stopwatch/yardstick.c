/* Prints the CPU time of three fixed loops. Two runs that saw other times here met a machine of another speed.
 * A neighbour on the same physical core slows some kinds of code and not others, so there is a loop of each kind. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { STEPS = 250000, LANES = 8, TABLE_WORDS = 1 << 18 };

/* Keeps the compiler from removing or vectorising the work. */
#define KEEP(value) __asm__ volatile("" : "+r"(value))

static uint64_t table[TABLE_WORDS];

static uint64_t cpu_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec;
}

static uint64_t mixed(uint64_t value)
{
    return (value ^ value >> 29) * 0x9e3779b97f4a7c15;
}

/* Each step waits for the last, so only the clock rate counts. */
static void chain(void)
{
    uint64_t value = 1;

    for (int step = 0; step < 2 * STEPS; step++) {
        value = mixed(value);
        KEEP(value);
    }
}

/* The lanes are independent, and compete for the core's units. */
static void lanes(void)
{
    uint64_t values[LANES] = { 1, 2, 3, 4, 5, 6, 7, 8 };

    for (int step = 0; step < STEPS; step++) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            values[lane] += values[lane] >> 3 ^ (uint64_t) step;
            KEEP(values[lane]);
        }
    }
}

/* Scattered writes to 2 MiB, which compete for the caches. */
static void memory(void)
{
    for (uint64_t step = 0; step < STEPS; step++) {
        ((volatile uint64_t *) table)[(mixed(step) >> 40) % TABLE_WORDS] += step;
    }
}

int main(void)
{
    void (*const loops[])(void) = { chain, lanes, memory };

    /* The first touch of each page would time the kernel. */
    memory();
    for (size_t index = 0; index < sizeof loops / sizeof *loops; index++) {
        uint64_t began = cpu_ns();

        loops[index]();
        printf("%" PRIu64 " ", cpu_ns() - began);
    }
    return puts("") < 0;
}

/* Counts the primes below a limit with a sieve, and mixes them into a checksum: primes [LIMIT] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    uint32_t limit = argc > 1 ? (uint32_t) strtoul(argv[1], NULL, 10) : 20000000;
    unsigned char *is_composite = calloc(limit, 1);
    uint32_t count = 0;
    uint64_t checksum = 1;

    if (is_composite == NULL) {
        fprintf(stderr, "not enough memory\n");
        return 1;
    }
    for (uint32_t number = 2; number < limit; number++) {
        if (is_composite[number]) {
            continue;
        }
        for (uint64_t multiple = (uint64_t) number * number; multiple < limit; multiple += number) {
            is_composite[multiple] = 1;
        }
        /* A 128-bit product, which is one instruction with wide arithmetic and a call without. */
        for (int round = 0; round < 16; round++) {
            unsigned __int128 product = (unsigned __int128) (checksum ^ number) * 0x9e3779b97f4a7c15;
            checksum = (uint64_t) product ^ (uint64_t) (product >> 64);
        }
        count++;
    }
    printf("%" PRIu32 " primes, checksum %016" PRIx64 "\n", count, checksum);
    return 0;
}

/* One seeded generator behind both libsodium's randomness and rand(). It is not secure, and only
 * makes test inputs: Steele, Lea and Flood's SplitMix64 costs little beside the cases' own work. */
#include <string.h>

#include "driver.h"
#include "sodium.h"

static uint64_t state;

static uint64_t next(void)
{
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

static uint32_t random_word(void)
{
    driver_work.random_bytes += sizeof(uint32_t);
    return (uint32_t) next();
}

static void random_bytes(void *const buffer, const size_t size)
{
    unsigned char *bytes = buffer;
    size_t done = 0;

    driver_work.random_bytes += size;
    for (; size - done >= sizeof(uint64_t); done += sizeof(uint64_t)) {
        uint64_t word = next();
        memcpy(bytes + done, &word, sizeof word);
    }
    for (uint64_t word = next(); done < size; word >>= 8) {
        bytes[done++] = (unsigned char) word;
    }
}

static const char *name(void)
{
    return "wasmgap";
}

void driver_random_install(void)
{
    static randombytes_implementation implementation = {
        .implementation_name = name,
        .random = random_word,
        .buf = random_bytes,
    };
    randombytes_set_implementation(&implementation);
}

void driver_random_reseed(void)
{
    state = 0;
}

int driver_rand(void)
{
    return (int) (random_word() >> 1);
}

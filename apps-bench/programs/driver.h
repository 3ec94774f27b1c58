/* What the drivers share: seeded input that is the same on every target, and checks of the results. */
#ifndef DRIVER_H
#define DRIVER_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition)                                              \
    do {                                                              \
        if (!(condition)) {                                           \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);   \
            exit(1);                                                  \
        }                                                             \
    } while (0)

static uint64_t random_state;

/* A driver's only argument is its seed. */
static inline void seed_from(int argc, char **argv)
{
    CHECK(argc == 2);
    random_state = strtoull(argv[1], NULL, 10);
}

/* SplitMix64. C leaves the order of a call's arguments open, so no expression calls this twice. */
static inline uint32_t random_below(uint32_t limit)
{
    uint64_t x = random_state += 0x9e3779b97f4a7c15;

    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (uint32_t) ((x >> 32) * limit >> 32);
}

/* Small numbers are the most likely, as common words are in a text. */
static inline uint32_t random_skewed(uint32_t limit)
{
    return random_below(random_below(random_below(limit) + 1) + 1);
}

/* Writes the word of that number, which has at most 30 letters, and returns its end. */
static inline char *write_word(char *to, uint32_t number)
{
    static const char consonants[] = "tnsrhldcmfpgwybv", vowels[] = "eaoi";

    do {
        *to++ = consonants[number % 16];
        *to++ = vowels[number / 16 % 4];
    } while ((number /= 48) > 0);
    *to = '\0';
    return to;
}

static inline void *allocate(size_t bytes)
{
    void *block = malloc(bytes);

    CHECK(block != NULL);
    return block;
}

/* FNV-1a, eight bytes at a time so that it costs little beside the work that it checks. */
static inline uint64_t hash_of(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;

        if (length - at >= 8) {
            memcpy(&word, (const char *) bytes + at, 8);
        } else {
            memcpy(&word, (const char *) bytes + at, length - at);
        }
        hash = (hash ^ word) * 0x100000001b3;
        hash ^= hash >> 32;
    }
    return hash;
}

#endif

/* Included before each case, in place of libsodium's cmptest.h, whose guard the build defines. */

/* Hundreds of crypto calls sit inside assert(). Without it the work vanishes and the case passes. */
#undef NDEBUG

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "sodium.h"

/* Cases pass this with a length of zero. */
static unsigned char guard_byte __attribute__((unused));
static unsigned char *guard_page __attribute__((unused)) = &guard_byte;

#undef assert
#define assert(condition)    \
    (driver_work.asserts++, \
     (condition) ? (void) 0 : driver_wrong("%s:%d: assert(%s) failed", __FILE_NAME__, __LINE__, #condition))

/* A timed iteration evaluates the arguments and no more. Formatting them would time the C library,
 * and even a variadic call costs more than some cases' own work. */
static inline int driver_discard(const char *format, ...)
{
    return 0;
}

#undef printf
#define printf(...) \
    (driver_work.prints++, driver_is_capturing ? driver_printf(__VA_ARGS__) : driver_discard(__VA_ARGS__))

#define rand() driver_rand()
#define sodium_malloc(size) driver_sodium_allocarray(1, size)
#define sodium_allocarray(count, size) driver_sodium_allocarray(count, size)
#define sodium_free(pointer) driver_free(pointer)

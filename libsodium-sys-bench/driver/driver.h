/* What the driver gives to the cases and the library, so that every host does the same work. */
#ifndef DRIVER_H
#define DRIVER_H

#include <stddef.h>
#include <stdint.h>

/* What one iteration did. The harness compares it between iterations and between hosts. */
struct driver_work {
    uint64_t asserts;
    uint64_t prints;
    uint64_t random_bytes;
    uint64_t allocated_bytes;
};

extern struct driver_work driver_work;

/* main.c */
extern int driver_is_capturing;
/* What an iteration spent on things that are not its own work. It is taken off the time. */
extern uint64_t driver_untimed_ns;
uint64_t driver_now(void);
int driver_printf(const char *format, ...);
__attribute__((noreturn)) void driver_wrong(const char *format, ...);
__attribute__((noreturn)) void driver_die(const char *message);

/* random.c */
void driver_random_install(void);
void driver_random_reseed(void);
int driver_rand(void);

/* arena.c */
void driver_arena_reset(void);
void *driver_malloc(size_t size);
void *driver_calloc(size_t count, size_t size);
int driver_posix_memalign(void **pointer, size_t alignment, size_t size);
void *driver_sodium_allocarray(size_t count, size_t size);
void driver_free(void *pointer);

#endif

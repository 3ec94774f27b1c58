/* One allocator for every host: a stack of blocks that shrinks when its top is freed.
 *
 * Memory is never given back. Otherwise native would pay the kernel for fresh pages in every
 * iteration of a password hash, while WebAssembly, whose memory cannot shrink, would pay once. */
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#ifndef __wasm__
#include <sys/mman.h>
#endif

#include "driver.h"

#define ALIGNMENT ((size_t) 64)
#define PAGE ((size_t) 65536)
#define CAPACITY ((size_t) 2000 << 20)

struct header {
    _Alignas(ALIGNMENT) struct header *below;
    bool is_free;
};

static unsigned char *base;
static size_t committed, used;
static struct header *top;

static bool reserve(size_t more)
{
#ifdef __wasm__
    size_t page = __builtin_wasm_memory_grow(0, more / PAGE);
    if (page == SIZE_MAX) {
        return false;
    }
    if (base == NULL) {
        base = (unsigned char *) (page * PAGE);
    } else if (base + committed != (unsigned char *) (page * PAGE)) {
        driver_die("something other than the driver grew the memory");
    }
#else
    (void) more;
    if (base == NULL) {
        void *region = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (region == MAP_FAILED) {
            return false;
        }
        base = region;
    }
#endif
    return true;
}

static bool commit(size_t wanted)
{
    uint64_t started = driver_now();
    size_t more = (wanted - committed + PAGE - 1) / PAGE * PAGE;

    if (!reserve(more)) {
        return false;
    }
    memset(base + committed, 1, more);
    committed += more;
    /* Only a first iteration pays for fresh pages. */
    driver_untimed_ns += driver_now() - started;
    return true;
}

void driver_arena_reset(void)
{
    top = NULL;
    used = 0;
}

void *driver_malloc(size_t size)
{
    size_t end = used + sizeof(struct header) + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (size > CAPACITY || end > CAPACITY || (end > committed && !commit(end))) {
        errno = ENOMEM;
        return NULL;
    }
    struct header *block = (struct header *) (base + used);
    block->below = top;
    block->is_free = false;
    top = block;
    used = end;
    driver_work.allocated_bytes += size;
    return block + 1;
}

void driver_free(void *pointer)
{
    if (pointer != NULL) {
        ((struct header *) pointer - 1)->is_free = true;
    }
    for (; top != NULL && top->is_free; top = top->below) {
        used = (size_t) ((unsigned char *) top - base);
    }
}

static void *allocate_filled(size_t count, size_t size, int byte)
{
    size_t total;
    void *pointer = driver_malloc(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);

    return pointer == NULL ? NULL : memset(pointer, byte, total);
}

void *driver_calloc(size_t count, size_t size)
{
    return allocate_filled(count, size, 0);
}

/* Some cases rely on the 0xdb with which sodium_malloc() fills memory. */
void *driver_sodium_allocarray(size_t count, size_t size)
{
    return allocate_filled(count, size, 0xdb);
}

int driver_posix_memalign(void **pointer, size_t alignment, size_t size)
{
    *pointer = alignment <= ALIGNMENT ? driver_malloc(size) : NULL;
    return *pointer == NULL ? ENOMEM : 0;
}

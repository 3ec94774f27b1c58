/* dlmalloc, set up as wasi-libc has it. Zig's own allocator is much simpler, so a program that allocates a lot would
   not take the time that it takes with the target that rustup installs. */
#define HAVE_MMAP 0
#define MORECORE_CANNOT_TRIM 1
#define MALLOC_ALIGNMENT 16
#define malloc_getpagesize 65536
#define LACKS_SYS_MMAN_H 1
#define LACKS_TIME_H 1
#define NO_MALLINFO 1
#define NO_MALLOC_STATS 1
/* This lets the compiler drop the checks for a corrupt heap. */
#define ABORT __builtin_unreachable()

#include "dlmalloc.c"

/* dlmalloc is older than these two, and Zig's would use another heap. */

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    size_t bytes;

    return realloc(memory, __builtin_mul_overflow(count, size, &bytes) ? MAX_SIZE_T : bytes);
}

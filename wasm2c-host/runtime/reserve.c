/* The address space of a module's memories. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "process.h"

#define HUGE_PAGE ((uintptr_t) 2 << 20)
/* Any 32-bit address plus any 32-bit offset, and a page for the bytes that start there. */
#define RESERVED (((size_t) 8 << 30) + (1 << 16))

uint8_t *guest_memory;
uint64_t guest_memory_bytes;

static struct reservation {
    uintptr_t start;
    size_t length;
    struct reservation *next;
} *reservations;

static void *remember(void *start, size_t length)
{
    struct reservation *reservation = start == MAP_FAILED ? NULL : malloc(sizeof *reservation);

    if (reservation == NULL) {
        return MAP_FAILED;
    }
    *reservation = (struct reservation) { (uintptr_t) start, length, reservations };
    reservations = reservation;
    return start;
}

bool is_reserved(const void *address)
{
    for (const struct reservation *reservation = reservations; reservation != NULL; reservation = reservation->next) {
        /* An access that starts in the last bytes may fault at the end itself. */
        if ((uintptr_t) address - reservation->start <= reservation->length) {
            return true;
        }
    }
    return false;
}

uint8_t *reserve_memory(uint64_t initial_bytes)
{
    void *start = mmap(NULL, RESERVED + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED) {
        refuse_to_start("cannot reserve 8 GiB of address space for the module's memory (%s); raise `ulimit -v`",
                        strerror(errno));
    }
    guest_memory = (uint8_t *) (((uintptr_t) start + HUGE_PAGE - 1) & -HUGE_PAGE);
    guest_memory_bytes = initial_bytes;
    return guest_memory;
}

/* Not for the initial memory: much of that is never touched, and huge pages would make it all resident. */
void grow_in_huge_pages(void)
{
    /* A kernel that has none refuses, which costs only speed. */
    madvise(guest_memory + guest_memory_bytes, RESERVED - guest_memory_bytes, MADV_HUGEPAGE);
}

/* WABT's runtime calls this for mmap, once for each memory. If it went elsewhere, every access would trap. */
void *guest_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    if (guest_memory == NULL) {
        return remember(mmap(address, length, protection, flags, fd, offset), length);
    }
    return length <= RESERVED ? remember(guest_memory, RESERVED) : MAP_FAILED;
}

/* The guest's table of descriptors. Its numbers are not the host's, so it reaches only what is in here. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "wasi.h"

static struct descriptor *table;
static u32 table_size;

u32 add_descriptor(struct descriptor descriptor, u32 *fd)
{
    u32 slot = 0;

    while (slot < table_size && table[slot].kind != 0) {
        slot++;
    }
    if (slot == table_size) {
        struct descriptor *larger = realloc(table, (table_size + 1) * sizeof *table);
        if (larger == NULL) {
            close(descriptor.host);
            return NOMEM;
        }
        table = larger;
        table_size++;
    }
    table[slot] = descriptor;
    *fd = slot;
    return SUCCESS;
}

u32 find_descriptor(u32 fd, enum kind kinds, u64 rights, struct descriptor **descriptor)
{
    if (fd >= table_size || table[fd].kind == 0) {
        return BADF;
    }
    if (!(table[fd].kind & kinds) && !(table[fd].is_seekable_stream && (kinds & SEEKABLE) == SEEKABLE)) {
        return kinds == FOLDER ? NOTDIR : table[fd].kind == STREAM ? SPIPE : BADF;
    }
    if (table[fd].dropped_rights & rights) {
        return NOTCAPABLE;
    }
    *descriptor = &table[fd];
    return SUCCESS;
}

/* The host's streams stay open, for the report of a trap. */
static u32 release(struct descriptor *descriptor)
{
    u32 outcome = descriptor->kind == STREAM ? SUCCESS : outcome_of(close(descriptor->host));

    free(descriptor->listing);
    *descriptor = (struct descriptor) { 0 };
    return outcome;
}

u32 WASI(fd_close, u32 fd)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, NO_RIGHTS);

    return release(descriptor);
}

u32 WASI(fd_renumber, u32 from_fd, u32 to_fd)
{
    DESCRIPTOR(from, from_fd, ANY_KIND, NO_RIGHTS);
    DESCRIPTOR(to, to_fd, ANY_KIND, NO_RIGHTS);

    if (from != to) {
        release(to);
        *to = *from;
        *from = (struct descriptor) { 0 };
    }
    return SUCCESS;
}

/*
 * A descriptor has every right that fits its kind and the way that it was opened, less those that were dropped.
 * A call that does not fit fails with the error that POSIX has for it, and one whose right was dropped with NOTCAPABLE.
 */
static u64 rights_of(const struct descriptor *descriptor)
{
    const u64 writing = RIGHT_TO_WRITE | RIGHT_TO_ALLOCATE | RIGHT_TO_SET_SIZE;
    const u64 of_stream = RIGHT_TO_READ | RIGHT_TO_WRITE | RIGHT_TO_STAT | RIGHT_TO_POLL | RIGHT_TO_SET_FLAGS
                        | RIGHT_TO_SYNC | RIGHT_TO_SYNC_DATA;
    u64 denied = descriptor->dropped_rights | (descriptor->can_read ? 0 : RIGHT_TO_READ) | (descriptor->can_write ? 0 : writing);

    switch (descriptor->kind) {
    case STREAM: return (of_stream | (descriptor->is_seekable_stream ? RIGHT_TO_SEEK | RIGHT_TO_TELL : 0)) & ~denied;
    case FOLDER: return ALL_RIGHTS & ~(RIGHT_TO_READ | RIGHT_TO_SEEK | RIGHT_TO_TELL | writing | denied);
    default: return ALL_RIGHTS & ~(RIGHTS_TO_PATHS | denied);
    }
}

static u64 inherited_rights_of(const struct descriptor *descriptor)
{
    return descriptor->kind == FOLDER ? ALL_RIGHTS & ~descriptor->dropped_inherited_rights : NO_RIGHTS;
}

u32 WASI(fd_fdstat_get, u32 fd, u32 result_address)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, NO_RIGHTS);
    BORROW(struct fdstat, result, result_address, 1);

    *result = (struct fdstat) {
        .type = descriptor->type, .flags = descriptor->flags, .rights = rights_of(descriptor),
        .inherited_rights = inherited_rights_of(descriptor),
    };
    return SUCCESS;
}

u32 WASI(fd_fdstat_set_rights, u32 fd, u64 rights, u64 inherited_rights)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, NO_RIGHTS);

    if (rights & ~rights_of(descriptor) || inherited_rights & ~inherited_rights_of(descriptor)) {
        return NOTCAPABLE;
    }
    descriptor->dropped_rights |= rights_of(descriptor) & ~rights;
    descriptor->dropped_inherited_rights |= inherited_rights_of(descriptor) & ~inherited_rights;
    return SUCCESS;
}

int host_flags(u32 fd_flags)
{
    return (fd_flags & FD_APPEND ? O_APPEND : 0) | (fd_flags & FD_NONBLOCK ? O_NONBLOCK : 0)
         | (fd_flags & FD_DSYNC ? O_DSYNC : 0) | (fd_flags & (FD_RSYNC | FD_SYNC) ? O_SYNC : 0);
}

u32 WASI(fd_fdstat_set_flags, u32 fd, u32 flags)
{
    const u32 changeable = FD_APPEND | FD_NONBLOCK;
    DESCRIPTOR(descriptor, fd, ANY_KIND, RIGHT_TO_SET_FLAGS);

    if (flags & ~ALL_FD_FLAGS) {
        return INVAL;
    }
    /* A stream's flags are shared with the shell, and would outlast the program. */
    if (descriptor->kind == STREAM) {
        return flags == 0 ? SUCCESS : NOTSUP;
    }
    if (flags & ~changeable & ~descriptor->flags) {
        return NOTSUP;
    }
    TRY(outcome_of(fcntl(descriptor->host, F_SETFL, host_flags(flags))));
    descriptor->flags = (u16) ((descriptor->flags & ~changeable) | flags);
    return SUCCESS;
}

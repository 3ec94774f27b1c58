/* Reading, writing and sizing what a descriptor holds. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include "wasi.h"

enum direction { READING, WRITING };
enum { FROM_HERE = 1 };

struct vectors {
    struct iovec items[IOV_MAX];
    int count;
};

/* Checks every vector. A transfer may be short, so the guest will ask again for those beyond the host's limit. */
static u32 gather(u32 list_address, u32 count, struct vectors *vectors)
{
    BORROW(const struct guest_vector, list, list_address, count);

    vectors->count = 0;
    for (u32 index = 0; index < count; index++) {
        BORROW(u8, bytes, list[index].address, list[index].length);
        if (list[index].length > 0 && vectors->count < IOV_MAX) {
            vectors->items[vectors->count++] = (struct iovec) { bytes, list[index].length };
        }
    }
    return SUCCESS;
}

static ssize_t move(enum direction direction, int host, const struct vectors *vectors, const u64 *offset)
{
    if (offset != NULL) {
        return (direction == READING ? preadv : pwritev)(host, vectors->items, vectors->count, (off_t) *offset);
    }
    return (direction == READING ? readv : writev)(host, vectors->items, vectors->count);
}

static u32 transfer(enum direction direction, u32 fd, u32 list_address, u32 count, const u64 *offset, u32 result_address)
{
    struct vectors vectors;
    ssize_t moved;
    u64 rights = (direction == READING ? RIGHT_TO_READ : RIGHT_TO_WRITE) | (offset == NULL ? NO_RIGHTS : RIGHT_TO_SEEK);
    DESCRIPTOR(descriptor, fd, offset == NULL ? ANY_KIND : SEEKABLE | FOLDER, rights);
    BORROW(u32, result, result_address, 1);
    TRY(gather(list_address, count, &vectors));

    /* The kernel has the right error for a folder. */
    if (descriptor->kind != FOLDER && !(direction == READING ? descriptor->can_read : descriptor->can_write)) {
        return BADF;
    }
    /* The guest is told that its streams block, even if we inherited one that does not. */
    while ((moved = move(direction, descriptor->host, &vectors, offset)) < 0 && errno == EAGAIN && descriptor->kind == STREAM) {
        struct pollfd stream = { .fd = descriptor->host, .events = direction == READING ? POLLIN : POLLOUT };
        TRY(outcome_of(poll(&stream, 1, -1)));
    }
    TRY(outcome_of(moved));
    /* Linux moves less than 2 GiB at a time. */
    *result = (u32) moved;
    return SUCCESS;
}

u32 WASI(fd_read, u32 fd, u32 list_address, u32 count, u32 result_address)
{
    return transfer(READING, fd, list_address, count, NULL, result_address);
}

u32 WASI(fd_write, u32 fd, u32 list_address, u32 count, u32 result_address)
{
    return transfer(WRITING, fd, list_address, count, NULL, result_address);
}

u32 WASI(fd_pread, u32 fd, u32 list_address, u32 count, u64 offset, u32 result_address)
{
    return transfer(READING, fd, list_address, count, &offset, result_address);
}

u32 WASI(fd_pwrite, u32 fd, u32 list_address, u32 count, u64 offset, u32 result_address)
{
    return transfer(WRITING, fd, list_address, count, &offset, result_address);
}

u32 WASI(fd_seek, u32 fd, u64 offset, u32 whence, u32 result_address)
{
    static const int origins[] = { SEEK_SET, SEEK_CUR, SEEK_END };
    bool stays = offset == 0 && whence == FROM_HERE;
    DESCRIPTOR(file, fd, SEEKABLE, stays ? NO_RIGHTS : RIGHT_TO_SEEK);
    BORROW(u64, result, result_address, 1);

    /* The right to seek includes the right to tell. */
    if (file->dropped_rights & RIGHT_TO_SEEK && file->dropped_rights & RIGHT_TO_TELL) {
        return NOTCAPABLE;
    }
    if (whence >= sizeof origins / sizeof *origins) {
        return INVAL;
    }
    off_t position = lseek(file->host, (off_t) offset, origins[whence]);
    TRY(outcome_of(position));
    *result = (u64) position;
    return SUCCESS;
}

u32 WASI(fd_tell, u32 fd, u32 result_address)
{
    return w2c_wasi__snapshot__preview1_fd_seek(unused, fd, 0, FROM_HERE, result_address);
}

u32 WASI(fd_sync, u32 fd)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, RIGHT_TO_SYNC);

    return outcome_of(fsync(descriptor->host));
}

u32 WASI(fd_datasync, u32 fd)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, RIGHT_TO_SYNC_DATA);

    return outcome_of(fdatasync(descriptor->host));
}

u32 WASI(fd_advise, u32 fd, u64 offset, u64 length, u32 advice)
{
    static const int advices[] = {
        POSIX_FADV_NORMAL, POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM, POSIX_FADV_WILLNEED, POSIX_FADV_DONTNEED,
        POSIX_FADV_NOREUSE,
    };
    DESCRIPTOR(file, fd, FILE_KIND, RIGHT_TO_ADVISE);

    if (advice >= sizeof advices / sizeof *advices) {
        return INVAL;
    }
    return error_from(posix_fadvise(file->host, (off_t) offset, (off_t) length, advices[advice]));
}

u32 WASI(fd_allocate, u32 fd, u64 offset, u64 length)
{
    DESCRIPTOR(file, fd, FILE_KIND, RIGHT_TO_ALLOCATE);

    return error_from(posix_fallocate(file->host, (off_t) offset, (off_t) length));
}

u32 WASI(fd_filestat_set_size, u32 fd, u64 size)
{
    DESCRIPTOR(file, fd, FILE_KIND, RIGHT_TO_SET_SIZE);

    return outcome_of(ftruncate(file->host, (off_t) size));
}

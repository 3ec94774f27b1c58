/* The types, sizes and times of files. */
#include <fcntl.h>
#include <sys/stat.h>

#include "wasi.h"

u8 file_type(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFBLK: return TYPE_BLOCK_DEVICE;
    case S_IFCHR: return TYPE_CHARACTER_DEVICE;
    case S_IFDIR: return TYPE_DIRECTORY;
    case S_IFREG: return TYPE_FILE;
    case S_IFSOCK: return TYPE_SOCKET;
    case S_IFLNK: return TYPE_SYMLINK;
    default: return TYPE_UNKNOWN;
    }
}

static struct filestat filestat_from(const struct stat *status)
{
    return (struct filestat) {
        .device = status->st_dev, .inode = status->st_ino, .type = file_type(status->st_mode),
        .links = status->st_nlink, .size = (u64) status->st_size, .accessed = nanoseconds(status->st_atim),
        .modified = nanoseconds(status->st_mtim), .changed = nanoseconds(status->st_ctim),
    };
}

u32 WASI(fd_filestat_get, u32 fd, u32 result_address)
{
    struct stat status;
    DESCRIPTOR(descriptor, fd, ANY_KIND, RIGHT_TO_STAT);
    BORROW(struct filestat, result, result_address, 1);

    TRY(outcome_of(fstat(descriptor->host, &status)));
    /* A stream that cannot seek must not look like the file that may be behind it. */
    bool is_hidden = descriptor->kind == STREAM && !descriptor->is_seekable_stream;
    *result = is_hidden ? (struct filestat) { .type = descriptor->type } : filestat_from(&status);
    return SUCCESS;
}

u32 WASI(path_filestat_get, u32 fd, u32 lookup, u32 path_address, u32 path_length, u32 result_address)
{
    struct stat status;
    BORROW(struct filestat, result, result_address, 1);
    PLACE(place, fd, RIGHT_TO_STAT_PATH, path_address, path_length, LOOKUP(lookup));

    TRY(outcome_of(fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW)));
    *result = filestat_from(&status);
    return SUCCESS;
}

static u32 choose_time(u64 given, u32 choice, struct timespec *time)
{
    enum { UNCHANGED, GIVEN, NOW };

    *time = choice == GIVEN ? timespec_from(given) : (struct timespec) { .tv_nsec = choice == NOW ? UTIME_NOW : UTIME_OMIT };
    return choice > NOW ? INVAL : SUCCESS;
}

/* The flags have two bits for each time. */
static u32 choose_times(u64 accessed, u64 modified, u32 flags, struct timespec times[2])
{
    return choose_time(accessed, flags & 3, &times[0]) ?: choose_time(modified, flags >> 2, &times[1]);
}

u32 WASI(fd_filestat_set_times, u32 fd, u64 accessed, u64 modified, u32 flags)
{
    struct timespec times[2];
    DESCRIPTOR(descriptor, fd, FILE_KIND | FOLDER, RIGHT_TO_SET_TIMES);

    TRY(choose_times(accessed, modified, flags, times));
    return outcome_of(futimens(descriptor->host, times));
}

u32 WASI(path_filestat_set_times, u32 fd, u32 lookup, u32 path_address, u32 path_length, u64 accessed, u64 modified, u32 flags)
{
    struct timespec times[2];
    PLACE(place, fd, RIGHT_TO_SET_PATH_TIMES, path_address, path_length, LOOKUP(lookup));

    TRY(choose_times(accessed, modified, flags, times));
    return outcome_of(utimensat(place.folder, place.name, times, AT_SYMLINK_NOFOLLOW));
}

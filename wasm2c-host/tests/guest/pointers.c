/* Every pointer of every call, made bad in turn. The granted folder holds `file` and the symlink `up`. */
#include "checks.h"

typedef uint32_t i;
typedef uint64_t I;

/* The bare import, which the C library would wrap. */
#define IMPORT(name, ...) \
    __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) i name(__VA_ARGS__)

IMPORT(args_get, i, i);
IMPORT(args_sizes_get, i, i);
IMPORT(environ_get, i, i);
IMPORT(environ_sizes_get, i, i);
IMPORT(clock_res_get, i, i);
IMPORT(clock_time_get, i, I, i);
IMPORT(fd_fdstat_get, i, i);
IMPORT(fd_filestat_get, i, i);
IMPORT(fd_pread, i, i, i, I, i);
IMPORT(fd_prestat_dir_name, i, i, i);
IMPORT(fd_prestat_get, i, i);
IMPORT(fd_pwrite, i, i, i, I, i);
IMPORT(fd_read, i, i, i, i);
IMPORT(fd_readdir, i, i, i, I, i);
IMPORT(fd_seek, i, I, i, i);
IMPORT(fd_tell, i, i);
IMPORT(fd_write, i, i, i, i);
IMPORT(path_create_directory, i, i, i);
IMPORT(path_filestat_get, i, i, i, i, i);
IMPORT(path_filestat_set_times, i, i, i, i, I, I, i);
IMPORT(path_link, i, i, i, i, i, i, i);
IMPORT(path_open, i, i, i, i, i, I, I, i, i);
IMPORT(path_readlink, i, i, i, i, i, i);
IMPORT(path_remove_directory, i, i, i);
IMPORT(path_rename, i, i, i, i, i, i);
IMPORT(path_symlink, i, i, i, i, i);
IMPORT(path_unlink_file, i, i, i);
IMPORT(poll_oneoff, i, i, i, i);
IMPORT(proc_raise, i);
IMPORT(random_get, i, i);
IMPORT(sock_accept, i, i, i);
IMPORT(sock_recv, i, i, i, i, i, i);
IMPORT(sock_send, i, i, i, i, i);
IMPORT(sock_shutdown, i, i);

#define FILE_PATH (i) "file", 4
#define NEW_PATH (i) "new", 3

static _Alignas(8) char room[4096];
static __wasi_ciovec_t text = { (const uint8_t *) "harm", 4 };

/* The pointers to numbers and structures, which must be aligned too. */
static void check_typed(i fd, i bad, i error)
{
    i good = (i) room, list = (i) &text;
    i errors[] = {
        args_get(bad, good), args_sizes_get(bad, good), args_sizes_get(good, bad),
        environ_get(bad, good), environ_sizes_get(bad, good), environ_sizes_get(good, bad),
        clock_res_get(0, bad), clock_time_get(0, 0, bad),
        fd_fdstat_get(fd, bad), fd_filestat_get(fd, bad), fd_prestat_get(ROOT, bad),
        fd_pread(fd, bad, 1, 0, good), fd_pread(fd, list, 1, 0, bad), fd_read(fd, bad, 1, good), fd_read(fd, list, 1, bad),
        fd_pwrite(fd, bad, 1, 0, good), fd_pwrite(fd, list, 1, 0, bad), fd_write(fd, bad, 1, good), fd_write(fd, list, 1, bad),
        fd_readdir(ROOT, good, 64, 0, bad), fd_seek(fd, 1, 0, bad), fd_tell(fd, bad),
        path_filestat_get(ROOT, 0, FILE_PATH, bad), path_open(ROOT, 0, NEW_PATH, __WASI_OFLAGS_CREAT, 0, 0, 0, bad),
        path_readlink(ROOT, (i) "up", 2, good, 64, bad),
        poll_oneoff(bad, good, 1, good), poll_oneoff(good, bad, 1, good), poll_oneoff(good, good, 1, bad),
    };

    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++) {
        expect(errors[index], error, "a typed pointer's call", "number", (int) index);
    }
}

static void check_bytes(i fd, i bad, i length)
{
    i good = (i) room;
    __wasi_ciovec_t vectors[] = { text, { (const uint8_t *) bad, length } };
    i errors[] = {
        fd_read(fd, (i) vectors, 2, good), fd_pread(fd, (i) vectors, 2, 0, good),
        fd_write(fd, (i) vectors, 2, good), fd_pwrite(fd, (i) vectors, 2, 0, good),
        fd_prestat_dir_name(ROOT, bad, length), fd_readdir(ROOT, bad, length, 0, good), random_get(bad, length),
        path_create_directory(ROOT, bad, length), path_remove_directory(ROOT, bad, length), path_unlink_file(ROOT, bad, length),
        path_filestat_get(ROOT, 0, bad, length, good), path_filestat_set_times(ROOT, 0, bad, length, 0, 0, 0),
        path_link(ROOT, 0, bad, length, ROOT, NEW_PATH), path_link(ROOT, 0, FILE_PATH, ROOT, bad, length),
        path_open(ROOT, 0, bad, length, 0, 0, 0, 0, good),
        path_readlink(ROOT, bad, length, good, 64, good), path_readlink(ROOT, (i) "up", 2, bad, length, good),
        path_rename(ROOT, bad, length, ROOT, NEW_PATH), path_rename(ROOT, FILE_PATH, ROOT, bad, length),
        path_symlink(bad, length, ROOT, NEW_PATH), path_symlink(FILE_PATH, ROOT, bad, length),
    };

    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++) {
        expect(errors[index], EFAULT, "a buffer's call", "number", (int) index);
    }
}

void check_pointers(void)
{
    i fd = (i) openat(ROOT, "file", O_RDWR), good = (i) room;
    i end = __builtin_wasm_memory_size(0) << 16;
    i outside[] = { end - 1, end, 0x80000000, 0xfffffff8, 0xffffffff };

    for (size_t index = 0; index < sizeof outside / sizeof *outside; index++) {
        check_typed(fd, outside[index], EFAULT);
        check_bytes(fd, outside[index], 16);
        EXPECT(args_get(good, outside[index]), EFAULT);
        EXPECT(environ_get(good, outside[index]), EFAULT);
    }
    check_typed(fd, good + 1, EINVAL);
    /* Sums and products that wrap around in 32 bits. */
    check_bytes(fd, good, -good);
    EXPECT(fd_write(fd, (i) &text, 0x20000001, good), EFAULT);
    EXPECT(poll_oneoff(good, good, 0x10000001, good), EFAULT);

    EXPECT(path_open(ROOT, 0, (i) "file\0/x", 7, 0, 0, 0, 0, good), EINVAL);
    EXPECT(fd_readdir(ROOT, good, 64, UINT64_MAX, good), 0);
    EXPECT(lseek((int) fd, 0, SEEK_CUR), 0);

    EXPECT(proc_raise(9), ENOTSUP);
    EXPECT(sock_accept(fd, 0, end), ENOTSOCK);
    EXPECT(sock_recv(fd, end, 1, 0, end, end), ENOTSOCK);
    EXPECT(sock_send(fd, end, 1, 0, end), ENOTSOCK);
    EXPECT(sock_shutdown(99, 1), EBADF);

    /* The limit follows the memory as it grows. */
    EXPECT(__builtin_wasm_memory_grow(0, 1) << 16, end);
    EXPECT(random_get(end, 1 << 16), 0);
    CHECK(*(volatile I *) (end + (1 << 16) - 8) != 0);
    EXPECT(random_get(end + 1, 1 << 16), EFAULT);
}

/* Dropping rights, in a granted folder that holds `file` and `sub`. */
#include "checks.h"

#define RIGHT(name) __WASI_RIGHTS_##name
#define READ_WRITE (RIGHT(FD_READ) | RIGHT(FD_WRITE))

/* `call` works on a fresh `fd` for `path`, and is refused once only `rights` have been dropped from it. */
#define NEEDS(path, rights, call) do { \
    __wasi_fd_t fd = open_at(ROOT, path, *(path) == '.' ? 0 : READ_WRITE); \
    EXPECT(call, 0); \
    drop(fd, rights, 0); \
    EXPECT(call, ENOTCAPABLE); \
    EXPECT(__wasi_fd_close(fd), 0); \
} while (0)

static __wasi_fd_t open_at(__wasi_fd_t folder, const char *path, __wasi_rights_t rights)
{
    __wasi_fd_t fd = -1;

    EXPECT(__wasi_path_open(folder, 0, path, 0, rights, 0, 0, &fd), 0);
    return fd;
}

static __wasi_fdstat_t state_of(__wasi_fd_t fd)
{
    __wasi_fdstat_t state = { 0 };

    EXPECT(__wasi_fd_fdstat_get(fd, &state), 0);
    return state;
}

static void drop(__wasi_fd_t fd, __wasi_rights_t own, __wasi_rights_t inherited)
{
    __wasi_fdstat_t before = state_of(fd);

    EXPECT(__wasi_fd_fdstat_set_rights(fd, before.fs_rights_base & ~own, before.fs_rights_inheriting & ~inherited), 0);
    EXPECT(state_of(fd).fs_rights_base, before.fs_rights_base & ~own);
    EXPECT(state_of(fd).fs_rights_inheriting, before.fs_rights_inheriting & ~inherited);
    EXPECT(__wasi_fd_fdstat_set_rights(fd, before.fs_rights_base, before.fs_rights_inheriting), ENOTCAPABLE);
}

static int poll_error(__wasi_fd_t fd)
{
    __wasi_subscription_t readable = { 0, { __WASI_EVENTTYPE_FD_READ, { .fd_read = { fd } } } };
    __wasi_event_t event;
    __wasi_size_t count;

    return __wasi_poll_oneoff(&readable, &event, 1, &count) ?: event.error;
}

static void check_file_rights(void)
{
    uint8_t byte = 'w';
    __wasi_size_t size;
    __wasi_filesize_t position;
    __wasi_filestat_t status;

    NEEDS("file", RIGHT(FD_READ), __wasi_fd_read(fd, &(__wasi_iovec_t) { &byte, 1 }, 1, &size));
    NEEDS("file", RIGHT(FD_WRITE), __wasi_fd_write(fd, &(__wasi_ciovec_t) { &byte, 1 }, 1, &size));
    NEEDS("file", RIGHT(FD_SEEK), __wasi_fd_pread(fd, &(__wasi_iovec_t) { &byte, 1 }, 1, 0, &size));
    NEEDS("file", RIGHT(FD_SEEK), __wasi_fd_pwrite(fd, &(__wasi_ciovec_t) { &byte, 1 }, 1, 0, &size));
    NEEDS("file", RIGHT(FD_SEEK), __wasi_fd_seek(fd, 1, __WASI_WHENCE_CUR, &position));
    NEEDS("file", RIGHT(FD_SEEK) | RIGHT(FD_TELL), __wasi_fd_tell(fd, &position));
    NEEDS("file", RIGHT(FD_SYNC), __wasi_fd_sync(fd));
    NEEDS("file", RIGHT(FD_DATASYNC), __wasi_fd_datasync(fd));
    NEEDS("file", RIGHT(FD_ADVISE), __wasi_fd_advise(fd, 0, 0, 0));
    NEEDS("file", RIGHT(FD_ALLOCATE), __wasi_fd_allocate(fd, 0, 1));
    NEEDS("file", RIGHT(FD_FDSTAT_SET_FLAGS), __wasi_fd_fdstat_set_flags(fd, 0));
    NEEDS("file", RIGHT(FD_FILESTAT_GET), __wasi_fd_filestat_get(fd, &status));
    NEEDS("file", RIGHT(FD_FILESTAT_SET_SIZE), __wasi_fd_filestat_set_size(fd, 5));
    NEEDS("file", RIGHT(FD_FILESTAT_SET_TIMES), __wasi_fd_filestat_set_times(fd, 0, 0, 0));
    NEEDS("file", RIGHT(POLL_FD_READWRITE), poll_error(fd));
    NEEDS("file", RIGHT(FD_READ), poll_error(fd));

    for (int keeps_seek = 0; keeps_seek <= 1; keeps_seek++) {
        __wasi_fd_t fd = open_at(ROOT, "file", RIGHT(FD_READ));
        drop(fd, keeps_seek ? RIGHT(FD_TELL) : RIGHT(FD_SEEK), 0);
        EXPECT(__wasi_fd_tell(fd, &position), 0);
    }
}

static void check_folder_rights(void)
{
    uint8_t bytes[64];
    __wasi_size_t size;
    __wasi_fd_t opened;
    __wasi_filestat_t status;

    NEEDS(".", RIGHT(FD_READDIR), __wasi_fd_readdir(fd, bytes, sizeof bytes, 0, &size));
    NEEDS(".", RIGHT(PATH_OPEN), __wasi_path_open(fd, 0, "file", 0, 0, 0, 0, &opened));
    NEEDS(".", RIGHT(PATH_CREATE_FILE), __wasi_path_open(fd, 0, "a", __WASI_OFLAGS_CREAT, 0, 0, 0, &opened));
    NEEDS(".", RIGHT(PATH_FILESTAT_SET_SIZE), __wasi_path_open(fd, 0, "a", __WASI_OFLAGS_TRUNC, 0, 0, 0, &opened));
    NEEDS(".", RIGHT(FD_SYNC), __wasi_path_open(fd, 0, "a", 0, 0, 0, __WASI_FDFLAGS_RSYNC, &opened));
    NEEDS(".", RIGHT(FD_SYNC) | RIGHT(FD_DATASYNC), __wasi_path_open(fd, 0, "a", 0, 0, 0, __WASI_FDFLAGS_DSYNC, &opened));
    NEEDS(".", RIGHT(PATH_FILESTAT_GET), __wasi_path_filestat_get(fd, 0, "a", &status));
    NEEDS(".", RIGHT(PATH_FILESTAT_SET_TIMES), __wasi_path_filestat_set_times(fd, 0, "a", 0, 0, 0));
    NEEDS(".", RIGHT(PATH_LINK_SOURCE), __wasi_path_link(fd, 0, "a", ROOT, "sub/b"));
    NEEDS(".", RIGHT(PATH_LINK_TARGET), __wasi_path_link(ROOT, 0, "a", fd, "sub/c"));
    NEEDS(".", RIGHT(PATH_RENAME_SOURCE), __wasi_path_rename(fd, "a", ROOT, "d"));
    NEEDS(".", RIGHT(PATH_RENAME_TARGET), __wasi_path_rename(ROOT, "d", fd, "e"));
    NEEDS(".", RIGHT(PATH_UNLINK_FILE), __wasi_path_unlink_file(fd, "e"));
    NEEDS(".", RIGHT(PATH_SYMLINK), __wasi_path_symlink("b", fd, "sub/f"));
    NEEDS(".", RIGHT(PATH_READLINK), __wasi_path_readlink(fd, "sub/f", bytes, sizeof bytes, &size));
    NEEDS(".", RIGHT(PATH_CREATE_DIRECTORY), __wasi_path_create_directory(fd, "g"));
    NEEDS(".", RIGHT(PATH_REMOVE_DIRECTORY), __wasi_path_remove_directory(fd, "g"));
}

static void check_inheritance(void)
{
    __wasi_fd_t opened;
    __wasi_filestat_t status;
    /* Zig's and Go's libraries count on more rights than they ask for. */
    __wasi_fd_t folder = open_at(ROOT, ".", 0);
    EXPECT(__wasi_fd_filestat_get(open_at(folder, "file", RIGHT(FD_WRITE)), &status), 0);

    drop(folder, 0, RIGHT(FD_WRITE) | RIGHT(FD_FILESTAT_GET) | RIGHT(PATH_FILESTAT_SET_SIZE));
    EXPECT(__wasi_fd_filestat_get(folder, &status), 0);
    __wasi_fd_t inner = open_at(open_at(folder, ".", 0), ".", 0);
    EXPECT(__wasi_path_open(inner, 0, "file", 0, READ_WRITE, 0, 0, &opened), ENOTCAPABLE);
    EXPECT(__wasi_path_open(inner, 0, "file", __WASI_OFLAGS_TRUNC, 0, 0, 0, &opened), ENOTCAPABLE);
    EXPECT(__wasi_fd_filestat_get(open_at(inner, "file", RIGHT(FD_READ) | RIGHT(FD_FILESTAT_GET)), &status), ENOTCAPABLE);

    /* The C library asks only for what the folder hands on. */
    int fd = openat(inner, "file", O_RDWR);
    CHECK(fd >= 0);
    FAILS(write(fd, "x", 1), EBADF);
}

void check_rights(void)
{
    check_file_rights();
    check_folder_rights();
    check_inheritance();
}

/* The granted folder holds `file`, `sub/` and the symlinks `absolute` and `up`. Beside it lie `secret` and `empty/`. */
#include "checks.h"

#define DENIED __WASI_ERRNO_NOTCAPABLE
#define FOLLOW __WASI_LOOKUPFLAGS_SYMLINK_FOLLOW

static int try_open(int folder, int lookup, const char *path, int flags)
{
    __wasi_fd_t fd;
    int error = __wasi_path_open(folder, lookup, path, flags, __WASI_RIGHTS_FD_READ, 0, 0, &fd);

    return error ?: __wasi_fd_close(fd);
}

static void cannot_follow(const char *path)
{
    __wasi_filestat_t status;

    expect(try_open(ROOT, FOLLOW, path, 0), DENIED, path, __FILE__, __LINE__);
    EXPECT(try_open(ROOT, FOLLOW, path, __WASI_OFLAGS_CREAT | __WASI_OFLAGS_TRUNC), DENIED);
    EXPECT(__wasi_path_filestat_get(ROOT, FOLLOW, path, &status), DENIED);
    EXPECT(__wasi_path_filestat_set_times(ROOT, FOLLOW, path, 0, 0, __WASI_FSTFLAGS_MTIM), DENIED);
    EXPECT(__wasi_path_link(ROOT, FOLLOW, path, ROOT, "stolen"), DENIED);
}

static void cannot_reach(const char *path)
{
    uint8_t target[64];
    __wasi_size_t used;

    cannot_follow(path);
    EXPECT(try_open(ROOT, 0, path, 0), DENIED);
    EXPECT(__wasi_path_readlink(ROOT, path, target, sizeof target, &used), DENIED);
    EXPECT(__wasi_path_create_directory(ROOT, path), DENIED);
    EXPECT(__wasi_path_remove_directory(ROOT, path), DENIED);
    EXPECT(__wasi_path_unlink_file(ROOT, path), DENIED);
    EXPECT(__wasi_path_rename(ROOT, path, ROOT, "stolen"), DENIED);
    EXPECT(__wasi_path_rename(ROOT, "file", ROOT, path), DENIED);
    EXPECT(__wasi_path_link(ROOT, 0, "file", ROOT, path), DENIED);
    EXPECT(__wasi_path_symlink("file", ROOT, path), DENIED);
}

void check_escapes(const char *secret)
{
    const char *outside[] = {
        secret, "..", "../", "./..", "../secret", "../new", "../empty", "sub/../../secret", "sub//.././../empty/",
        "../granted/file", "up/secret", "up/new", "up/.", "sub/../up/empty",
    };
    __wasi_filestat_t status;
    __wasi_fd_t sub;

    for (size_t index = 0; index < sizeof outside / sizeof *outside; index++) {
        cannot_reach(outside[index]);
    }
    cannot_follow("absolute");
    cannot_follow("up");

    /* A final slash follows a symlink even when the flag does not ask for it. */
    EXPECT(try_open(ROOT, 0, "up/", 0), DENIED);
    EXPECT(__wasi_path_filestat_get(ROOT, 0, "up/", &status), DENIED);
    EXPECT(try_open(ROOT, 0, "absolute", 0), __WASI_ERRNO_LOOP);
    EXPECT(__wasi_path_filestat_set_times(ROOT, 0, "absolute", 0, 0, __WASI_FSTFLAGS_MTIM), 0);

    /* The guest's own symlinks. */
    EXPECT(__wasi_path_symlink(secret, ROOT, "made"), DENIED);
    EXPECT(__wasi_path_symlink("../new", ROOT, "dangling"), 0);
    cannot_follow("dangling");
    EXPECT(try_open(ROOT, FOLLOW, "dangling", __WASI_OFLAGS_CREAT | __WASI_OFLAGS_EXCL), __WASI_ERRNO_EXIST);
    EXPECT(__wasi_path_create_directory(ROOT, "dangling/"), __WASI_ERRNO_EXIST);
    EXPECT(__wasi_path_symlink("../empty", ROOT, "beside"), 0);
    EXPECT(__wasi_path_remove_directory(ROOT, "beside/"), __WASI_ERRNO_NOTDIR);
    EXPECT(__wasi_path_rename(ROOT, "beside/", ROOT, "stolen"), __WASI_ERRNO_NOTDIR);
    EXPECT(__wasi_path_link(ROOT, 0, "absolute", ROOT, "twin"), 0);
    cannot_follow("twin");
    EXPECT(__wasi_path_symlink("loop", ROOT, "loop"), 0);
    EXPECT(try_open(ROOT, FOLLOW, "loop", 0), __WASI_ERRNO_LOOP);
    EXPECT(try_open(ROOT, 0, "loop/file", 0), __WASI_ERRNO_LOOP);

    /* One that is harmless until it is moved. */
    EXPECT(__wasi_path_symlink("..", ROOT, "sub/parent"), 0);
    EXPECT(try_open(ROOT, FOLLOW, "sub/parent/sub/../file", 0), 0);
    cannot_reach("sub/parent/../secret");
    EXPECT(__wasi_path_rename(ROOT, "sub/parent", ROOT, "parent"), 0);
    cannot_reach("parent/secret");

    /* A folder that the guest opens is a root of its own, and a stream is none. */
    EXPECT(__wasi_path_open(ROOT, 0, "sub", __WASI_OFLAGS_DIRECTORY, 0, 0, 0, &sub), 0);
    EXPECT(try_open(sub, FOLLOW, "../file", 0), DENIED);
    EXPECT(try_open(STDIN_FILENO, FOLLOW, "secret", 0), __WASI_ERRNO_NOTDIR);
    EXPECT(try_open(-100, FOLLOW, "secret", 0), __WASI_ERRNO_BADF);

    static char name[5000];
    for (size_t length = 300; length < sizeof name; length += 4000) {
        EXPECT(try_open(ROOT, FOLLOW, memset(name, 'n', length), 0), __WASI_ERRNO_NAMETOOLONG);
    }
}

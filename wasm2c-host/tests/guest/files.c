/* Ordinary work through the C library, in an empty folder that is granted as /data. */
#include <dirent.h>

#include "checks.h"

enum { MANY = 300 };

static void check_contents(void)
{
    char text[16] = "";
    struct stat status;
    int fd = open("/data/a", O_RDWR | O_CREAT | O_EXCL, 0666);

    FAILS(open("/data/a", O_RDWR | O_CREAT | O_EXCL, 0666), EEXIST);
    EXPECT(write(fd, "hello world", 11), 11);
    EXPECT(pwrite(fd, "W", 1, 6), 1);
    EXPECT(lseek(fd, 0, SEEK_CUR), 11);
    EXPECT(lseek(fd, -5, SEEK_END), 6);
    EXPECT(read(fd, text, sizeof text), 5);
    EXPECT(pread(fd, text + 5, 4, 1), 4);
    EXPECT(strcmp(text, "Worldello"), 0);
    FAILS(lseek(fd, -1, SEEK_SET), EINVAL);
    EXPECT(posix_fallocate(fd, 0, 100), 0);
    CHECK(fstat(fd, &status) == 0 && status.st_size == 100 && S_ISREG(status.st_mode));
    EXPECT(ftruncate(fd, 7) | fsync(fd) | fdatasync(fd) | posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM), 0);
    EXPECT(fcntl(fd, F_SETFL, O_APPEND), 0);
    EXPECT(fcntl(fd, F_GETFL), O_RDWR | O_APPEND);
    EXPECT(write(fd, "!", 1), 1);
    EXPECT(futimens(fd, (struct timespec[]) { { 1, 2 }, { 3, 4 } }), 0);
    EXPECT(__wasi_path_filestat_set_times(ROOT, 0, "a", 0, 5000000006, __WASI_FSTFLAGS_MTIM), 0);
    CHECK(stat("/data/a", &status) == 0 && status.st_atim.tv_sec == 1 && status.st_mtim.tv_sec == 5);
    EXPECT(__wasi_fd_filestat_set_times(fd, 0, 0, __WASI_FSTFLAGS_MTIM | __WASI_FSTFLAGS_MTIM_NOW), EINVAL);

    int reader = open("/data/a", O_RDONLY);
    EXPECT(__wasi_fd_renumber(reader, fd), 0);
    FAILS(write(fd, "x", 1), EBADF);
    FAILS(close(reader), EBADF);
    EXPECT(close(fd), 0);
}

static void check_names(void)
{
    char target[8] = "";
    struct stat status;

    EXPECT(mkdir("/data/d/", 0777) | rename("/data/a", "/data/d/é b"), 0);
    EXPECT(symlink("d/é b", "/data/soft") | link("/data/d/é b", "/data/hard"), 0);
    EXPECT(readlink("/data/soft", target, 2), 2);
    EXPECT(strcmp(target, "d/"), 0);
    CHECK(stat("/data/d/../soft", &status) == 0 && status.st_nlink == 2 && status.st_size == 8);
    CHECK(lstat("/data/soft", &status) == 0 && S_ISLNK(status.st_mode));
    FAILS(open("/data/a", O_RDONLY), ENOENT);
    FAILS(open("/data/hard/", O_RDONLY), ENOTDIR);
    FAILS(open("/data/d", O_WRONLY), EISDIR);
    FAILS(unlink("/data/hard/"), ENOTDIR);
    FAILS(rmdir("/data/d"), ENOTEMPTY);
    EXPECT(unlink("/data/hard"), 0);

    /* More than a process may have open, so a leak shows. */
    for (int round = 0; round < 1500; round++) {
        EXPECT(close(open("/data/d/../d/../soft", O_RDONLY)), 0);
        FAILS(stat("/data/d/missing/x", &status), ENOENT);
    }
}

/* More than one buffer of entries, removed while they are listed. */
static void check_listing(void)
{
    char name[64];
    int removed = 0;

    EXPECT(mkdir("/data/many", 0777), 0);
    for (int index = 0; index < MANY; index++) {
        snprintf(name, sizeof name, "/data/many/a file with the number %d", index);
        EXPECT(close(creat(name, 0666)), 0);
    }
    DIR *folder = opendir("/data/many");
    for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        removed += entry->d_type == DT_REG && unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    }
    EXPECT(removed, MANY);
    EXPECT(closedir(folder) | rmdir("/data/many"), 0);
}

void check_files(void)
{
    check_contents();
    check_names();
    check_listing();
    FAILS(lseek(STDOUT_FILENO, 0, SEEK_SET), ESPIPE);
    FAILS(write(STDIN_FILENO, "x", 1), EBADF);
    EXPECT(isatty(STDOUT_FILENO), 0);
}

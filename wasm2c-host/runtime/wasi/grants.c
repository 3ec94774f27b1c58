/* What the guest starts with. Every argument is the guest's, so folders and variables are granted by variables. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wasi.h"

#define FOLDER_SERIES "WASMGAP_DIR"
#define VARIABLE_SERIES "WASMGAP_ENV"

/* The name of a series' member: SERIES, SERIES_2, SERIES_3 and so on. It lasts until the next call. */
static const char *member(const char *series, u32 number, const char *suffix)
{
    static char name[64];

    if (number == 1) {
        snprintf(name, sizeof name, "%s%s", series, suffix);
    } else {
        snprintf(name, sizeof name, "%s_%u%s", series, number, suffix);
    }
    return name;
}

static u32 count_set(const char *series)
{
    size_t length = strlen(series);
    u32 count = 0;

    for (char **entry = environ; *entry != NULL; entry++) {
        count += strncmp(*entry, series, length) == 0 && ((*entry)[length] == '=' || (*entry)[length] == '_');
    }
    return count;
}

/* A grant that is misspelt, or comes after a gap, must not be dropped in silence. */
static void require_all_read(const char *series, u32 read)
{
    if (read != count_set(series)) {
        refuse_to_start("a variable whose name starts with %1$s is out of sequence; "
                        "name them %1$s, %1$s_2, %1$s_3 and so on", series);
    }
}

static void add_or_refuse(struct descriptor descriptor)
{
    u32 fd;

    if (add_descriptor(descriptor, &fd) != SUCCESS) {
        refuse_to_start("out of memory");
    }
}

/* Seeking in a file that was partly read would show the guest bytes that it was not given. */
static bool is_unread_file(int host)
{
    struct stat status;

    return fstat(host, &status) == 0 && S_ISREG(status.st_mode) && lseek(host, 0, SEEK_CUR) == 0;
}

static void grant_streams(void)
{
    for (int host = STDIN_FILENO; host <= STDERR_FILENO; host++) {
        bool can_seek = host == STDIN_FILENO && is_unread_file(host);

        /* A guest takes any character device that cannot seek for a terminal. */
        add_or_refuse((struct descriptor) {
            .kind = STREAM, .host = host, .is_seekable_stream = can_seek,
            .type = can_seek ? TYPE_FILE : isatty(host) ? TYPE_CHARACTER_DEVICE : TYPE_UNKNOWN,
            .can_read = host == STDIN_FILENO, .can_write = host != STDIN_FILENO,
        });
    }
}

static void grant_folders(void)
{
    const char *path;
    u32 read = 0;

    for (u32 number = 1; (path = getenv(member(FOLDER_SERIES, number, ""))) != NULL; number++) {
        const char *alias = getenv(member(FOLDER_SERIES, number, "_AS"));
        int host = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (host < 0) {
            const char *reason = strerror(errno);
            refuse_to_start("cannot grant \"%s\": %s; set %s to a folder that you can read", path, reason,
                            member(FOLDER_SERIES, number, ""));
        }
        add_or_refuse((struct descriptor) { .kind = FOLDER, .host = host, .type = TYPE_DIRECTORY, .grant = alias ?: path });
        read += alias == NULL ? 1 : 2;
    }
    require_all_read(FOLDER_SERIES, read);
}

/* The process's own NAME=value, or null. */
static char *own_variable(const char *name)
{
    char *value = getenv(name);

    return value == NULL ? NULL : value - strlen(name) - 1;
}

static void grant_variables(void)
{
    char *setting;
    u32 read = 0;

    guest_environment.items = calloc(count_set(VARIABLE_SERIES) + 1, sizeof(char *));
    if (guest_environment.items == NULL) {
        refuse_to_start("out of memory");
    }
    for (; (setting = getenv(member(VARIABLE_SERIES, read + 1, ""))) != NULL; read++) {
        char *variable = strchr(setting, '=') != NULL ? setting : own_variable(setting);
        if (variable != NULL) {
            guest_environment.items[guest_environment.count++] = variable;
        }
    }
    require_all_read(VARIABLE_SERIES, read);
}

void wasi_init(int argc, char **argv)
{
    guest_arguments = (struct strings) { argv, (u32) argc };
    grant_variables();
    grant_streams();
    grant_folders();
}

static u32 find_grant(u32 fd, const char **name)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, NO_RIGHTS);

    *name = descriptor->grant;
    return *name == NULL ? BADF : SUCCESS;
}

u32 WASI(fd_prestat_get, u32 fd, u32 result_address)
{
    const char *name;
    TRY(find_grant(fd, &name));
    BORROW(struct prestat, result, result_address, 1);

    *result = (struct prestat) { .name_length = (u32) strlen(name) };
    return SUCCESS;
}

u32 WASI(fd_prestat_dir_name, u32 fd, u32 buffer_address, u32 length)
{
    const char *name;
    TRY(find_grant(fd, &name));
    BORROW(char, buffer, buffer_address, length);

    if (length < strlen(name)) {
        return NAMETOOLONG;
    }
    memcpy(buffer, name, strlen(name));
    return SUCCESS;
}

#include <stdlib.h>

#include "checks.h"

extern char **environ;
static int failures;

void expect(long long found, long long expected, const char *text, const char *file, int line)
{
    if (found != expected) {
        printf("%s:%d: %s is %lld, not %lld\n", file, line, text, found, expected);
        failures++;
    }
}

/* The arguments, variables and granted folders, each ended by a NUL. */
static void echo(char **arguments)
{
    __wasi_prestat_t grant;

    for (char **argument = arguments; *argument != NULL; argument++) {
        printf("argument %s%c", *argument, 0);
    }
    for (char **variable = environ; *variable != NULL; variable++) {
        printf("variable %s%c", *variable, 0);
    }
    for (int fd = ROOT; __wasi_fd_prestat_get(fd, &grant) == 0; fd++) {
        char name[256] = "";
        EXPECT(__wasi_fd_prestat_dir_name(fd, (uint8_t *) name, grant.u.dir.pr_name_len), 0);
        printf("folder %s%c", name, 0);
    }
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "escapes") == 0) {
        check_escapes(argv[2]);
    } else if (strcmp(argv[1], "files") == 0) {
        check_files();
    } else if (strcmp(argv[1], "pointers") == 0) {
        check_pointers();
    } else if (strcmp(argv[1], "rights") == 0) {
        check_rights();
    } else if (strcmp(argv[1], "waiting") == 0) {
        check_waiting();
    } else {
        echo(argv + 1);
        return failures > 0;
    }
    printf("%d failed\n", failures);
    return failures > 0;
}

/* Standard C that WASI declares but does not define. Each function reports failure, as the standard allows, so a
 * program that merely offers one, as Lua does, can be linked. A program's own definition prevails. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((weak)) FILE *tmpfile(void)
{
    errno = ENOTSUP;
    return NULL;
}

__attribute__((weak)) char *tmpnam(char *name)
{
    return NULL;
}

/* A null command asks whether there is a shell. */
__attribute__((weak)) int system(const char *command)
{
    errno = ENOTSUP;
    return command == NULL ? 0 : -1;
}

/* The host's error numbers as WASI's. */
#include <errno.h>

#include "wasi.h"

/* In WASI's order, ten to a line. */
static const int host_errors[] = {
    0, E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EAGAIN, EALREADY, EBADF, EBADMSG,
    EBUSY, ECANCELED, ECHILD, ECONNABORTED, ECONNREFUSED, ECONNRESET, EDEADLK, EDESTADDRREQ, EDOM, EDQUOT,
    EEXIST, EFAULT, EFBIG, EHOSTUNREACH, EIDRM, EILSEQ, EINPROGRESS, EINTR, EINVAL, EIO,
    EISCONN, EISDIR, ELOOP, EMFILE, EMLINK, EMSGSIZE, EMULTIHOP, ENAMETOOLONG, ENETDOWN, ENETRESET,
    ENETUNREACH, ENFILE, ENOBUFS, ENODEV, ENOENT, ENOEXEC, ENOLCK, ENOLINK, ENOMEM, ENOMSG,
    ENOPROTOOPT, ENOSPC, ENOSYS, ENOTCONN, ENOTDIR, ENOTEMPTY, ENOTRECOVERABLE, ENOTSOCK, ENOTSUP, ENOTTY,
    ENXIO, EOVERFLOW, EOWNERDEAD, EPERM, EPIPE, EPROTO, EPROTONOSUPPORT, EPROTOTYPE, ERANGE, EROFS,
    ESPIPE, ESRCH, ESTALE, ETIMEDOUT, ETXTBSY, EXDEV,
};
_Static_assert(sizeof host_errors / sizeof *host_errors == NOTCAPABLE, "only the last error is WASI's own");

u32 error_from(int host_error)
{
    for (u32 error = 0; error < NOTCAPABLE; error++) {
        if (host_errors[error] == host_error) {
            return error;
        }
    }
    return IO;
}

u32 outcome_of(long result)
{
    return result < 0 ? error_from(errno) : SUCCESS;
}

/* The calls that need no file: randomness, yielding and exiting, and those that a guest is denied. */
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>

#include "wasi.h"

u32 WASI(random_get, u32 address, u32 length)
{
    BORROW(u8, bytes, address, length);

    for (size_t done = 0; done < length;) {
        ssize_t count = getrandom(bytes + done, length - done, 0);
        TRY(outcome_of(count));
        done += (size_t) count;
    }
    return SUCCESS;
}

u32 WASI(sched_yield)
{
    return outcome_of(sched_yield());
}

void WASI(proc_exit, u32 status)
{
    exit((int) status);
}

u32 WASI(proc_raise, u32 signal)
{
    return NOTSUP;
}

/* Preview 1 cannot open a socket, and none is granted. */
static u32 refuse_socket(u32 fd)
{
    DESCRIPTOR(descriptor, fd, ANY_KIND, NO_RIGHTS);

    return NOTSOCK;
}

u32 WASI(sock_accept, u32 fd, u32 flags, u32 result_address)
{
    return refuse_socket(fd);
}

u32 WASI(sock_recv, u32 fd, u32 list_address, u32 count, u32 flags, u32 result_address, u32 flags_address)
{
    return refuse_socket(fd);
}

u32 WASI(sock_send, u32 fd, u32 list_address, u32 count, u32 flags, u32 result_address)
{
    return refuse_socket(fd);
}

u32 WASI(sock_shutdown, u32 fd, u32 how)
{
    return refuse_socket(fd);
}

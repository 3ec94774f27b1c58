/* WASI's emulation has signal and raise. This adds sigaction on top of those.
 * Only raise ever delivers a signal to a module, so masks and flags are ignored. */
#pragma GCC system_header
#include_next <signal.h>

#if !defined(WASMGAP_SIGNAL_H) && (defined(_POSIX_SOURCE) || defined(_POSIX_C_SOURCE) || defined(_XOPEN_SOURCE) \
                                   || defined(_GNU_SOURCE) || defined(_BSD_SOURCE))
#define WASMGAP_SIGNAL_H

#include <__typedef_sigset_t.h>

#define SA_RESTART 0x10000000

struct sigaction {
    void (*sa_handler)(int);
    sigset_t sa_mask;
    int sa_flags;
};

static __inline int sigemptyset(sigset_t *set)
{
    *set = 0;
    return 0;
}

#define sigfillset(set) sigemptyset(set)
#define sigaddset(set, number) sigemptyset(set)

static __inline int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    void (*previous)(int) = signal(number, action ? action->sa_handler : SIG_DFL);

    if (previous == SIG_ERR) {
        return -1;
    }
    if (!action) {
        signal(number, previous);
    }
    if (old) {
        old->sa_handler = previous;
        old->sa_mask = 0;
        old->sa_flags = 0;
    }
    return 0;
}

#endif

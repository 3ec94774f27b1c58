/* Waiting for clocks and descriptors. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "wasi.h"

enum { IS_ABSOLUTE = 1, HAS_HUNG_UP = 1 };

/* A subscription, copied because the guest's events may overwrite it. */
struct wait {
    struct event event;
    /* For a clock: on the monotonic clock. */
    u64 deadline;
    /* For a descriptor. */
    struct pollfd *watched;
};

static u64 monotonic_now(void)
{
    u64 now = 0;

    read_clock(WASI_MONOTONIC, &now);
    return now;
}

static u32 find_deadline(const struct subscription *subscription, u64 *deadline)
{
    u64 now, delay = subscription->timeout;

    TRY(read_clock(subscription->clock_or_fd, &now));
    /* A CPU clock stands still while the guest waits. */
    if (subscription->clock_or_fd > WASI_MONOTONIC) {
        return NOTSUP;
    }
    if (subscription->flags & IS_ABSOLUTE) {
        delay = delay > now ? delay - now : 0;
    }
    if (__builtin_add_overflow(monotonic_now(), delay, deadline)) {
        *deadline = UINT64_MAX;
    }
    return SUCCESS;
}

static u32 watch(const struct subscription *subscription, struct pollfd *watched)
{
    bool reads = subscription->kind == EVENT_READ;
    DESCRIPTOR(descriptor, subscription->clock_or_fd, ANY_KIND, RIGHT_TO_POLL | (reads ? RIGHT_TO_READ : RIGHT_TO_WRITE));

    *watched = (struct pollfd) { .fd = descriptor->host, .events = reads ? POLLIN : POLLOUT };
    return descriptor->kind == STREAM && descriptor->can_read != reads ? BADF : SUCCESS;
}

/* A subscription that is at fault has its event at once, with the error in it. */
static u32 subscribe(const struct subscription *subscription, struct wait *wait, struct pollfd *watched, nfds_t *watching)
{
    wait->event = (struct event) { .user_data = subscription->user_data, .kind = subscription->kind };
    if (subscription->kind == EVENT_CLOCK) {
        wait->event.error = (u16) find_deadline(subscription, &wait->deadline);
    } else if (subscription->kind > EVENT_WRITE) {
        return INVAL;
    } else if ((wait->event.error = (u16) watch(subscription, &watched[*watching])) == SUCCESS) {
        wait->watched = &watched[(*watching)++];
        wait->deadline = UINT64_MAX;
    }
    return SUCCESS;
}

static bool has_happened(struct wait *wait, u64 now)
{
    int readable = 0;

    if (wait->watched == NULL) {
        return wait->deadline <= now;
    }
    if (wait->event.kind == EVENT_READ && ioctl(wait->watched->fd, FIONREAD, &readable) == 0 && readable > 0) {
        wait->event.bytes = (u64) readable;
    }
    wait->event.flags = wait->watched->revents & (POLLHUP | POLLERR) ? HAS_HUNG_UP : 0;
    return wait->watched->revents != 0;
}

static u32 wait_for_any(const struct subscription *subscriptions, u32 count, struct wait *waits, struct pollfd *watched,
                        struct event *events, u32 *result)
{
    u64 earliest = UINT64_MAX;
    nfds_t watching = 0;
    u32 happened = 0;

    for (u32 index = 0; index < count; index++) {
        TRY(subscribe(&subscriptions[index], &waits[index], watched, &watching));
        earliest = waits[index].deadline < earliest ? waits[index].deadline : earliest;
    }
    while (happened == 0) {
        u64 now = monotonic_now();
        struct timespec timeout = timespec_from(earliest > now ? earliest - now : 0);
        if (ppoll(watched, watching, &timeout, NULL) < 0 && errno != EINTR) {
            return error_from(errno);
        }
        now = monotonic_now();
        for (u32 index = 0; index < count; index++) {
            if (has_happened(&waits[index], now)) {
                events[happened++] = waits[index].event;
            }
        }
    }
    *result = happened;
    return SUCCESS;
}

u32 WASI(poll_oneoff, u32 subscriptions_address, u32 events_address, u32 count, u32 result_address)
{
    BORROW(const struct subscription, subscriptions, subscriptions_address, count);
    BORROW(struct event, events, events_address, count);
    BORROW(u32, result, result_address, 1);

    if (count == 0) {
        return INVAL;
    }
    struct wait *waits = calloc(count, sizeof *waits);
    struct pollfd *watched = calloc(count, sizeof *watched);
    u32 outcome = waits && watched ? wait_for_any(subscriptions, count, waits, watched, events, result) : NOMEM;

    free(waits);
    free(watched);
    return outcome;
}

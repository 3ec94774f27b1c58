/* Clocks and poll_oneoff. */
#include "checks.h"

#define HOUR 3600000000000
#define MILLISECOND 1000000

static __wasi_timestamp_t now(int clock)
{
    __wasi_timestamp_t time = 0;

    EXPECT(__wasi_clock_time_get(clock, 0, &time), 0);
    return time;
}

static __wasi_subscription_t timer(int tag, int clock, uint64_t timeout, int flags)
{
    return (__wasi_subscription_t) { tag, { __WASI_EVENTTYPE_CLOCK, { .clock = { clock, timeout, 0, flags } } } };
}

static __wasi_subscription_t writable(int tag, int fd)
{
    return (__wasi_subscription_t) { tag, { __WASI_EVENTTYPE_FD_WRITE, { .fd_write = { fd } } } };
}

/* The one event that comes before two far timers. */
static __wasi_event_t wait_for(__wasi_subscription_t subscription)
{
    __wasi_subscription_t all[] = { timer(1, 1, HOUR, 0), subscription, timer(2, 1, UINT64_MAX, 0) };
    __wasi_event_t events[3] = { 0 };
    __wasi_size_t count = 0;

    EXPECT(__wasi_poll_oneoff(all, events, 3, &count), 0);
    EXPECT(count, 1);
    EXPECT(events[0].userdata, subscription.userdata);
    EXPECT(events[0].type, subscription.u.tag);
    return events[0];
}

void check_waiting(void)
{
    __wasi_timestamp_t start = now(__WASI_CLOCKID_MONOTONIC);
    __wasi_size_t count;

    EXPECT(wait_for(timer(7, __WASI_CLOCKID_MONOTONIC, 5 * MILLISECOND, 0)).error, 0);
    CHECK(now(__WASI_CLOCKID_MONOTONIC) >= start + 5 * MILLISECOND);
    __wasi_timestamp_t soon = now(__WASI_CLOCKID_REALTIME) + MILLISECOND;
    EXPECT(wait_for(timer(8, __WASI_CLOCKID_REALTIME, soon, __WASI_SUBCLOCKFLAGS_SUBSCRIPTION_CLOCK_ABSTIME)).error, 0);
    EXPECT(wait_for(timer(9, 99, HOUR, 0)).error, EINVAL);
    EXPECT(wait_for(writable(10, STDOUT_FILENO)).error, 0);
    EXPECT(wait_for(writable(11, 99)).error, EBADF);
    EXPECT(__wasi_poll_oneoff(NULL, NULL, 0, &count), EINVAL);
    EXPECT(__wasi_clock_res_get(99, &start), EINVAL);
    EXPECT(__wasi_sched_yield(), 0);
}

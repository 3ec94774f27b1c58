/* Telling the time. */
#include "wasi.h"

static const clockid_t clocks[WASI_CLOCKS] = {
    CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID,
};

/* WASI has no time before 1970. */
u64 nanoseconds(struct timespec time)
{
    return time.tv_sec < 0 ? 0 : (u64) time.tv_sec * NS_PER_SECOND + (u64) time.tv_nsec;
}

struct timespec timespec_from(u64 nanoseconds)
{
    return (struct timespec) { (time_t) (nanoseconds / NS_PER_SECOND), (long) (nanoseconds % NS_PER_SECOND) };
}

static u32 query_clock(int (*query)(clockid_t, struct timespec *), u32 id, u64 *result)
{
    struct timespec time;

    if (id >= WASI_CLOCKS || query(clocks[id], &time) != 0) {
        return INVAL;
    }
    *result = nanoseconds(time);
    return SUCCESS;
}

u32 read_clock(u32 id, u64 *now)
{
    return query_clock(clock_gettime, id, now);
}

u32 WASI(clock_time_get, u32 id, u64 precision, u32 result_address)
{
    BORROW(u64, result, result_address, 1);

    return read_clock(id, result);
}

u32 WASI(clock_res_get, u32 id, u32 result_address)
{
    BORROW(u64, result, result_address, 1);

    return query_clock(clock_getres, id, result);
}

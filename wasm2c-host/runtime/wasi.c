/* The guest gets no variables, files or folders. Every pointer that it passes is checked. */
#define _GNU_SOURCE
#include "wasi.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* For the imports' prototypes, so that one with the wrong type does not compile. */
#include "module.h"

struct w2c_wasi__snapshot__preview1;

/* The build finds the supported imports by looking for this macro. */
#define WASI(name, ...) w2c_wasi__snapshot__preview1_##name(struct w2c_wasi__snapshot__preview1 *unused, __VA_ARGS__)

enum { SUCCESS = 0, AGAIN = 6, BADF = 8, FAULT = 21, INTR = 27, INVAL = 28, IO = 29, NOSPC = 51, NOTSUP = 58,
       PIPE = 64, SPIPE = 70 };
enum { UNKNOWN_TYPE = 0, CHARACTER_DEVICE = 2, REGULAR_FILE = 4 };
enum { RIGHT_TO_READ = 1 << 1, RIGHT_TO_WRITE = 1 << 6 };
enum { STREAMS = 3, MOST_VECTORS = 64 };

static const clockid_t clocks[] = { CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID };

static wasm_rt_memory_t *memory;
static int argument_count;
static char **arguments;
static bool is_closed[STREAMS];

void wasi_init(wasm_rt_memory_t *guest_memory, int argc, char **argv)
{
    memory = guest_memory;
    argument_count = argc;
    arguments = argv;
}

/* The guest's bytes, or null if any of them is outside its memory. */
static void *guest_bytes(u64 address, u64 length)
{
    return address <= memory->size && length <= memory->size - address ? memory->data + address : NULL;
}

static u32 store(u64 address, const void *bytes, size_t length)
{
    void *place = guest_bytes(address, length);

    if (place == NULL) {
        return FAULT;
    }
    memcpy(place, bytes, length);
    return SUCCESS;
}

static u32 store_u32(u64 address, u32 value)
{
    return store(address, &value, sizeof value);
}

static u32 last_error(void)
{
    switch (errno) {
    case EAGAIN: return AGAIN;
    case EBADF: return BADF;
    case EINTR: return INTR;
    case EINVAL: return INVAL;
    case ENOSPC: return NOSPC;
    case EPIPE: return PIPE;
    default: return IO;
    }
}

static bool is_open(u32 fd)
{
    return fd < STREAMS && !is_closed[fd];
}

u32 WASI(args_sizes_get, u32 count_address, u32 size_address)
{
    size_t size = 0;

    for (int index = 0; index < argument_count; index++) {
        size += strlen(arguments[index]) + 1;
    }
    return store_u32(count_address, (u32) argument_count) ?: store_u32(size_address, (u32) size);
}

u32 WASI(args_get, u32 list_address, u32 text_address)
{
    u64 address = text_address;

    for (int index = 0; index < argument_count; index++) {
        size_t size = strlen(arguments[index]) + 1;
        if (store(address, arguments[index], size) || store_u32(list_address + 4 * (u64) index, (u32) address)) {
            return FAULT;
        }
        address += size;
    }
    return SUCCESS;
}

u32 WASI(environ_sizes_get, u32 count_address, u32 size_address)
{
    return store_u32(count_address, 0) ?: store_u32(size_address, 0);
}

u32 WASI(environ_get, u32 list_address, u32 text_address)
{
    return SUCCESS;
}

static u32 query_clock(int (*query)(clockid_t, struct timespec *), u32 id, u32 result_address)
{
    struct timespec time;

    if (id >= sizeof clocks / sizeof *clocks || query(clocks[id], &time) != 0) {
        return INVAL;
    }
    u64 ns = (u64) time.tv_sec * 1000000000 + (u64) time.tv_nsec;
    return store(result_address, &ns, sizeof ns);
}

u32 WASI(clock_time_get, u32 id, u64 precision, u32 result_address)
{
    return query_clock(clock_gettime, id, result_address);
}

u32 WASI(clock_res_get, u32 id, u32 result_address)
{
    return query_clock(clock_getres, id, result_address);
}

/* Only the form that sleeps: one subscription, to a clock. */
u32 WASI(poll_oneoff, u32 subscription_address, u32 event_address, u32 count, u32 result_address)
{
    struct { u64 user_data; u8 kind; u8 padding[7]; u32 clock; u64 timeout, precision; u16 is_absolute; } subscription;
    const void *bytes = guest_bytes(subscription_address, sizeof subscription);

    if (bytes == NULL) {
        return FAULT;
    }
    memcpy(&subscription, bytes, sizeof subscription);
    if (count != 1 || subscription.kind != 0) {
        return count == 0 ? INVAL : NOTSUP;
    }
    if (subscription.clock >= sizeof clocks / sizeof *clocks) {
        return INVAL;
    }
    struct timespec time = { (time_t) (subscription.timeout / 1000000000), (long) (subscription.timeout % 1000000000) };
    if ((errno = clock_nanosleep(clocks[subscription.clock], subscription.is_absolute & 1 ? TIMER_ABSTIME : 0, &time, NULL))) {
        return last_error();
    }
    u64 event[4] = { subscription.user_data };
    return store(event_address, event, sizeof event) ?: store_u32(result_address, 1);
}

u32 WASI(random_get, u32 address, u32 length)
{
    u8 *bytes = guest_bytes(address, length);

    if (bytes == NULL) {
        return FAULT;
    }
    for (size_t done = 0; done < length;) {
        ssize_t count = getrandom(bytes + done, length - done, 0);
        if (count < 0) {
            return last_error();
        }
        done += (size_t) count;
    }
    return SUCCESS;
}

static u32 transfer(ssize_t (*move)(int, const struct iovec *, int), u32 fd, u32 list_address, u32 count, u32 result_address)
{
    const u8 *list = guest_bytes(list_address, (u64) count * 8);
    struct iovec vectors[MOST_VECTORS];
    int used = 0;

    if (list == NULL || guest_bytes(result_address, sizeof(u32)) == NULL) {
        return FAULT;
    }
    /* A transfer may be short, so the guest will ask again for vectors beyond our limit. */
    for (u32 index = 0; index < count && used < MOST_VECTORS; index++) {
        u32 span[2];
        memcpy(span, list + (u64) index * sizeof span, sizeof span);
        vectors[used] = (struct iovec) { guest_bytes(span[0], span[1]), span[1] };
        if (vectors[used].iov_base == NULL) {
            return FAULT;
        }
        used += span[1] > 0;
    }
    ssize_t moved = move((int) fd, vectors, used);
    return moved < 0 ? last_error() : store_u32(result_address, (u32) moved);
}

u32 WASI(fd_read, u32 fd, u32 list_address, u32 count, u32 result_address)
{
    return is_open(fd) && fd == STDIN_FILENO ? transfer(readv, fd, list_address, count, result_address) : BADF;
}

u32 WASI(fd_write, u32 fd, u32 list_address, u32 count, u32 result_address)
{
    return is_open(fd) && fd != STDIN_FILENO ? transfer(writev, fd, list_address, count, result_address) : BADF;
}

/* The host's stream stays open, for the report of a trap. */
u32 WASI(fd_close, u32 fd)
{
    if (!is_open(fd)) {
        return BADF;
    }
    is_closed[fd] = true;
    return SUCCESS;
}

u32 WASI(fd_seek, u32 fd, u64 offset, u32 whence, u32 result_address)
{
    return is_open(fd) ? SPIPE : BADF;
}

u32 WASI(fd_fdstat_get, u32 fd, u32 result_address)
{
    struct stat status;

    if (!is_open(fd) || fstat((int) fd, &status) != 0) {
        return BADF;
    }
    u64 type = S_ISCHR(status.st_mode) ? CHARACTER_DEVICE : S_ISREG(status.st_mode) ? REGULAR_FILE : UNKNOWN_TYPE;
    u64 fdstat[3] = { type, fd == STDIN_FILENO ? RIGHT_TO_READ : RIGHT_TO_WRITE, 0 };
    return store(result_address, fdstat, sizeof fdstat);
}

u32 WASI(fd_prestat_get, u32 fd, u32 result_address)
{
    return BADF;
}

u32 WASI(fd_prestat_dir_name, u32 fd, u32 name_address, u32 length)
{
    return BADF;
}

void WASI(proc_exit, u32 status)
{
    exit((int) status);
}

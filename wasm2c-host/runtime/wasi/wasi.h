/* What the parts of the in-tree WASI share. Unless it says otherwise, a function returns a WASI errno. */
#ifndef WASI_H
#define WASI_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <time.h>

#include "abi.h"
#include "process.h"

/* An import, under the name by which wasm2c's output calls it. */
#define WASI(name, ...) w2c_wasi__snapshot__preview1_##name(void *unused __VA_OPT__(,) __VA_ARGS__)

#define TRY(call) do { u32 failure = (call); if (failure != SUCCESS) return failure; } while (0)

/* errors.c */
u32 error_from(int host_error);
/* For a system call that returns a negative number and sets errno. */
u32 outcome_of(long result);

/* memory.c */
u32 guest_span(u32 address, u64 length, size_t alignment, void **span);
u32 guest_path(u32 address, u32 length, char path[PATH_MAX]);

/* The only way to the guest's memory: declares `name`, or returns an error. Borrow before doing anything. */
#define BORROW(type, name, address, count) \
    type *name; \
    TRY(guest_span(address, (u64) (count) * sizeof(type), _Alignof(type), (void **) &name))

/* strings.c */
struct strings { char **items; u32 count; };
extern struct strings guest_arguments, guest_environment;

/* clocks.c */
u64 nanoseconds(struct timespec time);
struct timespec timespec_from(u64 nanoseconds);
u32 read_clock(u32 id, u64 *now);

/* descriptors.c */
/* No descriptor is of the kind SEEKABLE. A call that asks for it takes a file, or a stream that can seek. */
enum kind { STREAM = 1, FILE_KIND = 2, FOLDER = 4, ANY_KIND = 7, SEEKABLE = 8 | FILE_KIND };

struct descriptor {
    /* 0 if it is closed. */
    enum kind kind;
    int host;
    u8 type;
    u16 flags;
    bool can_read, can_write;
    /* Set for standard input that is a regular file. */
    bool is_seekable_stream;
    /* The rights that the guest has given up: for this descriptor, and for all that is opened through it. */
    u64 dropped_rights, dropped_inherited_rights;
    /* The guest's name for a granted folder. */
    const char *grant;
    /* A folder's entries, as fd_readdir last read them. */
    u8 *listing;
    size_t listing_size;
};

/* Takes over `descriptor.host`. Pointers to other descriptors become invalid. */
u32 add_descriptor(struct descriptor descriptor, u32 *fd);
u32 find_descriptor(u32 fd, enum kind kinds, u64 rights, struct descriptor **descriptor);
int host_flags(u32 fd_flags);

/* Declares `name`, or returns an error if it is of another kind or has given up one of `rights`. */
#define DESCRIPTOR(name, fd, kinds, rights) \
    struct descriptor *name; \
    TRY(find_descriptor(fd, kinds, rights, &name))

/* metadata.c. This returns a WASI file type. */
u8 file_type(mode_t mode);

/* resolve.c */
enum last_part {
    /* For calls that look the name up. They must tell the kernel not to follow a symlink. */
    FOLLOW_SYMLINK,
    KEEP_SYMLINK,
    /* For calls that make, remove or rename an entry, and so never follow one. */
    ENTRY,
};

/* One name in a folder that lies within the folder where the path began. */
struct place {
    int folder;
    bool owns_folder;
    char name[NAME_MAX + sizeof "/"];
};

u32 resolve(u32 fd, u64 rights, u32 path_address, u32 path_length, enum last_part last_part, struct place *place);
void leave_place(struct place *place);

#define PLACE(name, fd, rights, path_address, path_length, last_part) \
    __attribute__((cleanup(leave_place))) struct place name = { 0 }; \
    TRY(resolve(fd, rights, path_address, path_length, last_part, &name))

#define LOOKUP(flags) ((flags) & LOOKUP_FOLLOW ? FOLLOW_SYMLINK : KEEP_SYMLINK)

#endif

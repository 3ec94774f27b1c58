/* The numbers and layouts of WASI preview 1. They match a little-endian 64-bit host's own. */
#ifndef ABI_H
#define ABI_H

#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

/* Only the errors that we raise ourselves; errors.c has them all. */
enum {
    SUCCESS = 0, BADF = 8, FAULT = 21, INVAL = 28, IO = 29, LOOP = 32, NAMETOOLONG = 37, NOENT = 44, NOMEM = 48,
    NOTDIR = 54, NOTSOCK = 57, NOTSUP = 58, SPIPE = 70, NOTCAPABLE = 76,
};

enum { TYPE_UNKNOWN, TYPE_BLOCK_DEVICE, TYPE_CHARACTER_DEVICE, TYPE_DIRECTORY, TYPE_FILE, TYPE_SOCKET = 6, TYPE_SYMLINK };
enum { FD_APPEND = 1, FD_DSYNC = 2, FD_NONBLOCK = 4, FD_RSYNC = 8, FD_SYNC = 16, ALL_FD_FLAGS = 31 };
enum { OPEN_CREATE = 1, OPEN_DIRECTORY = 2, OPEN_EXCLUSIVE = 4, OPEN_TRUNCATE = 8, ALL_OPEN_FLAGS = 15 };
enum { LOOKUP_FOLLOW = 1 };
enum { WASI_REALTIME, WASI_MONOTONIC, WASI_CLOCKS = 4 };
enum { EVENT_CLOCK, EVENT_READ, EVENT_WRITE };

enum {
    RIGHT_TO_SYNC_DATA = 1 << 0,
    RIGHT_TO_READ = 1 << 1,
    RIGHT_TO_SEEK = 1 << 2,
    RIGHT_TO_SET_FLAGS = 1 << 3,
    RIGHT_TO_SYNC = 1 << 4,
    RIGHT_TO_TELL = 1 << 5,
    RIGHT_TO_WRITE = 1 << 6,
    RIGHT_TO_ADVISE = 1 << 7,
    RIGHT_TO_ALLOCATE = 1 << 8,
    RIGHT_TO_CREATE_FOLDER = 1 << 9,
    RIGHT_TO_CREATE_FILE = 1 << 10,
    RIGHT_TO_LINK_FROM = 1 << 11,
    RIGHT_TO_LINK_TO = 1 << 12,
    RIGHT_TO_OPEN = 1 << 13,
    RIGHT_TO_LIST = 1 << 14,
    RIGHT_TO_READ_SYMLINK = 1 << 15,
    RIGHT_TO_RENAME_FROM = 1 << 16,
    RIGHT_TO_RENAME_TO = 1 << 17,
    RIGHT_TO_STAT_PATH = 1 << 18,
    RIGHT_TO_TRUNCATE_PATH = 1 << 19,
    RIGHT_TO_SET_PATH_TIMES = 1 << 20,
    RIGHT_TO_STAT = 1 << 21,
    RIGHT_TO_SET_SIZE = 1 << 22,
    RIGHT_TO_SET_TIMES = 1 << 23,
    RIGHT_TO_CREATE_SYMLINK = 1 << 24,
    RIGHT_TO_REMOVE_FOLDER = 1 << 25,
    RIGHT_TO_UNLINK = 1 << 26,
    RIGHT_TO_POLL = 1 << 27,
    NO_RIGHTS = 0,
    /* Bits 9 to 20 and 24 to 26. */
    RIGHTS_TO_PATHS = 0xfff << 9 | 7 << 24,
    ALL_RIGHTS = (1 << 28) - 1,
};

#define NS_PER_SECOND 1000000000

struct guest_vector { u32 address, length; };
struct prestat { u32 kind, name_length; };
struct fdstat { u16 type, flags; u32 padding; u64 rights, inherited_rights; };
struct filestat { u64 device, inode, type, links, size, accessed, modified, changed; };
struct directory_entry { u64 next, inode; u32 name_length, type; };
struct subscription { u64 user_data; u8 kind; _Alignas(8) u32 clock_or_fd; u64 timeout, precision; u16 flags; };
struct event { u64 user_data; u16 error, kind; u32 padding; u64 bytes, flags; };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the guest's structures are used in place");
_Static_assert(sizeof(struct fdstat) == 24 && sizeof(struct filestat) == 64 && sizeof(struct directory_entry) == 24
               && sizeof(struct subscription) == 48 && sizeof(struct event) == 32, "the specified sizes");

#endif

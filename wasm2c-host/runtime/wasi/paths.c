/* Opening, making, renaming and removing what is under a folder. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wasi.h"

static int host_open_flags(u32 open_flags, bool can_read, bool can_write)
{
    return (!can_write ? O_RDONLY : can_read ? O_RDWR : O_WRONLY)
         | (open_flags & OPEN_CREATE ? O_CREAT : 0) | (open_flags & OPEN_DIRECTORY ? O_DIRECTORY : 0)
         | (open_flags & OPEN_EXCLUSIVE ? O_EXCL : 0) | (open_flags & OPEN_TRUNCATE ? O_TRUNC : 0);
}

static u64 rights_to_open(u32 open_flags, u32 fd_flags)
{
    return RIGHT_TO_OPEN | (open_flags & OPEN_CREATE ? RIGHT_TO_CREATE_FILE : 0)
         | (open_flags & OPEN_TRUNCATE ? RIGHT_TO_TRUNCATE_PATH : 0) | (fd_flags & (FD_RSYNC | FD_SYNC) ? RIGHT_TO_SYNC : 0);
}

/*
 * The new descriptor has the rights that the folder hands on. Those that the guest asks for only choose between
 * reading and writing, because guests ask for less than they use: Zig opens a folder with no right to hand on reading
 * or writing, and Go opens one with no right to truncate its files.
 */
u32 WASI(path_open, u32 fd, u32 lookup, u32 path_address, u32 path_length, u32 open_flags, u64 rights,
         u64 inherited_rights, u32 fd_flags, u32 result_address)
{
    bool creates = open_flags & OPEN_CREATE;
    bool can_read = rights & (RIGHT_TO_READ | RIGHT_TO_LIST);
    bool can_write = rights & RIGHT_TO_WRITE;
    struct stat status;
    BORROW(u32, result, result_address, 1);

    if (open_flags & ~ALL_OPEN_FLAGS || fd_flags & ~ALL_FD_FLAGS || (creates && open_flags & OPEN_DIRECTORY)) {
        return INVAL;
    }
    DESCRIPTOR(folder, fd, FOLDER, NO_RIGHTS);
    u64 dropped = folder->dropped_inherited_rights;
    /* Either of two rights allows FD_DSYNC. */
    bool may_sync_data = ~folder->dropped_rights & (RIGHT_TO_SYNC | RIGHT_TO_SYNC_DATA);
    if (rights & dropped & (RIGHT_TO_READ | RIGHT_TO_WRITE) || (fd_flags & FD_DSYNC && !may_sync_data)) {
        return NOTCAPABLE;
    }
    PLACE(place, fd, rights_to_open(open_flags, fd_flags), path_address, path_length,
          creates && open_flags & OPEN_EXCLUSIVE ? KEEP_SYMLINK : LOOKUP(lookup));
    int flags = host_open_flags(open_flags, can_read, can_write) | host_flags(fd_flags);
    int host = openat(place.folder, place.name, flags | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, 0666);
    TRY(outcome_of(host));

    u8 type = fstat(host, &status) == 0 ? file_type(status.st_mode) : TYPE_UNKNOWN;
    return add_descriptor((struct descriptor) {
        .kind = type == TYPE_DIRECTORY ? FOLDER : FILE_KIND, .host = host, .type = type, .flags = (u16) fd_flags,
        .can_read = can_read || !can_write, .can_write = can_write,
        .dropped_rights = dropped, .dropped_inherited_rights = dropped,
    }, result);
}

u32 WASI(path_create_directory, u32 fd, u32 path_address, u32 path_length)
{
    PLACE(place, fd, RIGHT_TO_CREATE_FOLDER, path_address, path_length, ENTRY);

    return outcome_of(mkdirat(place.folder, place.name, 0777));
}

u32 WASI(path_remove_directory, u32 fd, u32 path_address, u32 path_length)
{
    PLACE(place, fd, RIGHT_TO_REMOVE_FOLDER, path_address, path_length, ENTRY);

    return outcome_of(unlinkat(place.folder, place.name, AT_REMOVEDIR));
}

u32 WASI(path_unlink_file, u32 fd, u32 path_address, u32 path_length)
{
    PLACE(place, fd, RIGHT_TO_UNLINK, path_address, path_length, ENTRY);

    return outcome_of(unlinkat(place.folder, place.name, 0));
}

u32 WASI(path_rename, u32 old_fd, u32 old_address, u32 old_length, u32 new_fd, u32 new_address, u32 new_length)
{
    PLACE(old, old_fd, RIGHT_TO_RENAME_FROM, old_address, old_length, ENTRY);
    PLACE(new, new_fd, RIGHT_TO_RENAME_TO, new_address, new_length, ENTRY);

    return outcome_of(renameat(old.folder, old.name, new.folder, new.name));
}

u32 WASI(path_link, u32 old_fd, u32 lookup, u32 old_address, u32 old_length, u32 new_fd, u32 new_address, u32 new_length)
{
    PLACE(old, old_fd, RIGHT_TO_LINK_FROM, old_address, old_length, LOOKUP(lookup));
    PLACE(new, new_fd, RIGHT_TO_LINK_TO, new_address, new_length, ENTRY);

    return outcome_of(linkat(old.folder, old.name, new.folder, new.name, 0));
}

/* A relative target is judged when it is followed: a rename changes where it leads. */
u32 WASI(path_symlink, u32 target_address, u32 target_length, u32 fd, u32 path_address, u32 path_length)
{
    char target[PATH_MAX];
    TRY(guest_path(target_address, target_length, target));
    PLACE(place, fd, RIGHT_TO_CREATE_SYMLINK, path_address, path_length, ENTRY);

    return *target == '/' ? NOTCAPABLE : outcome_of(symlinkat(target, place.folder, place.name));
}

u32 WASI(path_readlink, u32 fd, u32 path_address, u32 path_length, u32 buffer_address, u32 length, u32 result_address)
{
    char target[PATH_MAX];
    BORROW(char, buffer, buffer_address, length);
    BORROW(u32, result, result_address, 1);
    PLACE(place, fd, RIGHT_TO_READ_SYMLINK, path_address, path_length, KEEP_SYMLINK);

    ssize_t whole = readlinkat(place.folder, place.name, target, sizeof target);
    TRY(outcome_of(whole));
    u32 used = whole < length ? (u32) whole : length;
    memcpy(buffer, target, used);
    *result = used;
    return SUCCESS;
}

/*
 * Keeping a path inside its folder.
 *
 * The kernel is given one name at a time, and never follows a symlink or sees `..`. We read each symlink ourselves,
 * and `..` returns to a folder that we still hold open, so a rename during the walk cannot lead outside.
 * openat2 with RESOLVE_BENEATH does the same, but older kernels and some seccomp profiles refuse it. This one way
 * works on all of them, so what is tested is what runs.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "wasi.h"

enum { MOST_SYMLINKS = 40, MOST_DEPTH = 512 };

struct walk {
    /* The first is the guest's descriptor; the rest are ours to close. */
    int folders[MOST_DEPTH];
    int depth;
    int symlinks;
    /* What is left to walk. It points into `text`. */
    char *rest;
    char text[2 * PATH_MAX];
};

/* Puts the target of the symlink `name` before the rest of the path. INVAL means that it is no symlink. */
static u32 expand_symlink(struct walk *walk, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(walk->folders[walk->depth], name, target, sizeof target);
    size_t rest_size = strlen(walk->rest) + 1;

    TRY(outcome_of(length));
    if (++walk->symlinks > MOST_SYMLINKS) {
        return LOOP;
    }
    if ((size_t) length == sizeof target || (size_t) length + rest_size > sizeof walk->text) {
        return NAMETOOLONG;
    }
    memmove(walk->text + length, walk->rest, rest_size);
    memcpy(walk->text, target, (size_t) length);
    walk->rest = walk->text;
    return *walk->rest == '/' ? NOTCAPABLE : SUCCESS;
}

static u32 enter(struct walk *walk, const char *name)
{
    if (strcmp(name, ".") == 0) {
        return SUCCESS;
    }
    if (strcmp(name, "..") == 0) {
        return walk->depth == 0 ? NOTCAPABLE : outcome_of(close(walk->folders[walk->depth--]));
    }
    if (walk->depth + 1 == MOST_DEPTH) {
        return NAMETOOLONG;
    }
    int folder = openat(walk->folders[walk->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        walk->folders[++walk->depth] = folder;
        return SUCCESS;
    }
    if (errno != ENOTDIR && errno != ELOOP) {
        return error_from(errno);
    }
    u32 outcome = expand_symlink(walk, name);
    return outcome == INVAL ? NOTDIR : outcome;
}

/* Moves the path's next part to `name`. The slashes after it stay. */
static u32 take_name(struct walk *walk, char *name)
{
    walk->rest += strspn(walk->rest, "/");
    size_t length = strcspn(walk->rest, "/");

    if (length > NAME_MAX) {
        return NAMETOOLONG;
    }
    memcpy(name, walk->rest, length);
    name[length] = '\0';
    walk->rest += length;
    return SUCCESS;
}

/* Walks to the folder that holds the path's last part, and leaves that part in `name`. */
static u32 walk_path(struct walk *walk, enum last_part last_part, char *name)
{
    for (;;) {
        TRY(take_name(walk, name));
        if (*name == '\0') {
            strcpy(name, ".");
            return SUCCESS;
        }
        bool is_last = walk->rest[strspn(walk->rest, "/")] == '\0';
        bool has_slash = *walk->rest == '/';

        /* A final slash would make the kernel's lookup follow a symlink, so that folder is entered too. */
        if (!is_last || strcmp(name, "..") == 0 || (has_slash && last_part != ENTRY)) {
            TRY(enter(walk, name));
        } else if (last_part != FOLLOW_SYMLINK) {
            strcat(name, has_slash ? "/" : "");
            return SUCCESS;
        } else {
            u32 outcome = expand_symlink(walk, name);
            if (outcome != SUCCESS) {
                return outcome == INVAL || outcome == NOENT ? SUCCESS : outcome;
            }
        }
    }
}

u32 resolve(u32 fd, u64 rights, u32 path_address, u32 path_length, enum last_part last_part, struct place *place)
{
    struct walk walk;
    DESCRIPTOR(start, fd, FOLDER, rights);
    TRY(guest_path(path_address, path_length, walk.text));

    walk.folders[0] = start->host;
    walk.depth = walk.symlinks = 0;
    walk.rest = walk.text;
    u32 outcome = *walk.rest == '/' ? NOTCAPABLE : walk_path(&walk, last_part, place->name);

    place->folder = walk.folders[walk.depth];
    place->owns_folder = walk.depth > 0;
    for (int depth = 1; depth < walk.depth; depth++) {
        close(walk.folders[depth]);
    }
    return outcome;
}

void leave_place(struct place *place)
{
    if (place->owns_folder) {
        close(place->folder);
    }
}

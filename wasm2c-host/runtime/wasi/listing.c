/*
 * Listing a folder. It is read whole when the guest starts from the top, and a cookie is an offset into that copy.
 * So a guest that removes entries as it goes skips none, and a cookie fits the 32 bits of its `telldir`.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wasi.h"

static u8 entry_type(DIR *folder, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type == DT_UNKNOWN && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        return file_type(status.st_mode);
    }
    return file_type(DTTOIF(entry->d_type));
}

static u32 write_entries(DIR *folder, FILE *listing)
{
    const struct dirent *entry;
    u64 end = 0;

    while (errno = 0, (entry = readdir(folder)) != NULL) {
        u32 length = (u32) strlen(entry->d_name);
        end += sizeof(struct directory_entry) + length;
        struct directory_entry header = { end, entry->d_ino, length, entry_type(folder, entry) };
        if (fwrite(&header, sizeof header, 1, listing) != 1 || fwrite(entry->d_name, length, 1, listing) != 1) {
            return NOMEM;
        }
    }
    return error_from(errno);
}

static u32 read_listing(struct descriptor *descriptor)
{
    int host = openat(descriptor->host, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(outcome_of(host));
    DIR *folder = fdopendir(host);
    if (folder == NULL) {
        close(host);
        return NOMEM;
    }
    char *bytes = NULL;
    size_t size = 0;
    FILE *listing = open_memstream(&bytes, &size);
    u32 outcome = listing == NULL ? NOMEM : write_entries(folder, listing);

    closedir(folder);
    if (listing != NULL && fclose(listing) != 0) {
        outcome = NOMEM;
    }
    if (outcome != SUCCESS) {
        free(bytes);
        return outcome;
    }
    free(descriptor->listing);
    descriptor->listing = (u8 *) bytes;
    descriptor->listing_size = size;
    return SUCCESS;
}

u32 WASI(fd_readdir, u32 fd, u32 buffer_address, u32 length, u64 cookie, u32 result_address)
{
    DESCRIPTOR(folder, fd, FOLDER, RIGHT_TO_LIST);
    BORROW(u8, buffer, buffer_address, length);
    BORROW(u32, result, result_address, 1);

    if (cookie == 0 || folder->listing == NULL) {
        TRY(read_listing(folder));
    }
    u64 start = cookie < folder->listing_size ? cookie : folder->listing_size;
    u32 used = folder->listing_size - start < length ? (u32) (folder->listing_size - start) : length;
    memcpy(buffer, folder->listing + start, used);
    *result = used;
    return SUCCESS;
}

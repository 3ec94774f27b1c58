/* Checking the guest's pointers. */
#include <string.h>

#include "wasi.h"

static u8 *const *memory_data;
static const u64 *memory_size;

void wasi_use_memory(u8 *const *data, const u64 *size)
{
    memory_data = data;
    memory_size = size;
}

u32 guest_span(u32 address, u64 length, size_t alignment, void **span)
{
    if (address > *memory_size || length > *memory_size - address) {
        return FAULT;
    }
    if (length > 0 && address % alignment != 0) {
        return INVAL;
    }
    *span = *memory_data + address;
    return SUCCESS;
}

u32 guest_path(u32 address, u32 length, char path[PATH_MAX])
{
    BORROW(const char, text, address, length);

    if (length >= PATH_MAX) {
        return NAMETOOLONG;
    }
    if (memchr(text, '\0', length) != NULL) {
        return INVAL;
    }
    memcpy(path, text, length);
    path[length] = '\0';
    return length == 0 ? NOENT : SUCCESS;
}

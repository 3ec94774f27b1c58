/* The guest's arguments and environment. */
#include <string.h>

#include "wasi.h"

struct strings guest_arguments, guest_environment;

static u32 total_size(struct strings strings)
{
    size_t size = 0;

    for (u32 index = 0; index < strings.count; index++) {
        size += strlen(strings.items[index]) + 1;
    }
    return (u32) size;
}

static u32 measure(struct strings strings, u32 count_address, u32 size_address)
{
    BORROW(u32, count, count_address, 1);
    BORROW(u32, size, size_address, 1);

    *count = strings.count;
    *size = total_size(strings);
    return SUCCESS;
}

static u32 copy(struct strings strings, u32 list_address, u32 text_address)
{
    BORROW(u32, list, list_address, strings.count);
    BORROW(char, text, text_address, total_size(strings));
    u32 offset = 0;

    for (u32 index = 0; index < strings.count; index++) {
        size_t size = strlen(strings.items[index]) + 1;
        memcpy(text + offset, strings.items[index], size);
        list[index] = text_address + offset;
        offset += (u32) size;
    }
    return SUCCESS;
}

u32 WASI(args_sizes_get, u32 count_address, u32 size_address)
{
    return measure(guest_arguments, count_address, size_address);
}

u32 WASI(args_get, u32 list_address, u32 text_address)
{
    return copy(guest_arguments, list_address, text_address);
}

u32 WASI(environ_sizes_get, u32 count_address, u32 size_address)
{
    return measure(guest_environment, count_address, size_address);
}

u32 WASI(environ_get, u32 list_address, u32 text_address)
{
    return copy(guest_environment, list_address, text_address);
}

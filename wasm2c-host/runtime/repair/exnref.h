/* The type exnref and its tables, under the names that wasm2c's output uses.

   This stands in for WABT's wasm-rt-exceptions.h, whose exnref holds a payload of at most 256 bytes in itself,
   and which lacks most operations on tables. */
#define WASM_RT_EXCEPTIONS_H_

#include "wasm-rt.h"

/* A handle from exceptions.c. wasm2c's output tests a field of this name for null. */
typedef struct { void *tag; } wasm_rt_exnref_t;

#define wasm_rt_exnref_null_value ((wasm_rt_exnref_t) { NULL })

typedef struct wasm_rt_exnref_table_t {
    wasm_rt_exnref_t *data;
    uint32_t max_size, size;
    /* All tables form a list, which the collector reads. */
    struct wasm_rt_exnref_table_t *next;
} wasm_rt_exnref_table_t;

void wasm_rt_allocate_exnref_table(wasm_rt_exnref_table_t *table, uint32_t size, uint32_t max_size);
uint32_t wasm_rt_grow_exnref_table(wasm_rt_exnref_table_t *table, uint32_t added, wasm_rt_exnref_t value);

static inline void wasm_rt_free_exnref_table(wasm_rt_exnref_table_t *table)
{
    free(table->data);
}

static inline wasm_rt_exnref_t *exnref_span(const wasm_rt_exnref_table_t *table, uint64_t start, uint64_t count)
{
    if (start > table->size || count > table->size - start) {
        wasm_rt_trap(WASM_RT_TRAP_OOB);
    }
    return table->data + start;
}

static inline wasm_rt_exnref_t exnref_table_get(const wasm_rt_exnref_table_t *table, uint64_t index)
{
    return *exnref_span(table, index, 1);
}

static inline void exnref_table_set(wasm_rt_exnref_table_t *table, uint64_t index, wasm_rt_exnref_t value)
{
    *exnref_span(table, index, 1) = value;
}

static inline void exnref_table_fill(wasm_rt_exnref_table_t *table, uint64_t start, wasm_rt_exnref_t value,
                                     uint64_t count)
{
    for (wasm_rt_exnref_t *span = exnref_span(table, start, count); count > 0; count--) {
        *span++ = value;
    }
}

static inline void exnref_table_copy(wasm_rt_exnref_table_t *to, const wasm_rt_exnref_table_t *from,
                                     uint64_t to_start, uint64_t from_start, uint64_t count)
{
    memmove(exnref_span(to, to_start, count), exnref_span(from, from_start, count), count * sizeof *to->data);
}

/* A segment of exnref can hold only nulls. */
static inline void exnref_table_init(wasm_rt_exnref_table_t *table, uint32_t segment_size, uint64_t to_start,
                                     uint32_t from_start, uint32_t count)
{
    if ((uint64_t) from_start + count > segment_size) {
        wasm_rt_trap(WASM_RT_TRAP_OOB);
    }
    exnref_table_fill(table, to_start, wasm_rt_exnref_null_value, count);
}

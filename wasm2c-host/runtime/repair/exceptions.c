/* Exceptions that the module keeps for later, and the collector that frees them.

   The module holds each by a handle: a fixed pattern, with the exception's index in the low half. Any word
   that looks like one keeps its exception alive, wherever the compiler has put it. */

#define HANDLE_PATTERN 0xe7c3a95b00000000
#define FEWEST_SLOTS 1024

/* glibc's name for the start of the main thread's stack. */
extern void *__libc_stack_end;

struct saved_exception {
    struct guest_exception exception;
    bool is_marked;
    /* In the list of free slots, or of marked ones whose payloads are yet to be read. 0 ends a list. */
    u32 next;
};

struct guest_exception guest_pending;

static struct {
    /* Slot 0 is never used. */
    struct saved_exception *slots;
    u32 count, first_free, first_unread;
    wasm_rt_exnref_table_t *tables;
} saved;

/* Returns the number of words read. */
static size_t mark_handles(const void *start, const void *end)
{
    typedef u64 __attribute__((may_alias)) word;

    for (const volatile word *at = start; (const void *) (at + 1) <= end; at++) {
        u64 index = *at ^ HANDLE_PATTERN;
        if (index > 0 && index < saved.count && !saved.slots[index].is_marked) {
            saved.slots[index].is_marked = true;
            saved.slots[index].next = saved.first_unread;
            saved.first_unread = (u32) index;
        }
    }
    return (size_t) ((const word *) end - (const word *) start);
}

/* Returns the number of words read, which is what a collection costs. */
static __attribute__((noinline)) size_t mark_reachable(const w2c_guest *instance)
{
    size_t words = mark_handles(__builtin_frame_address(0), __libc_stack_end) + mark_handles(instance, instance + 1)
                 + mark_handles(&guest_pending, &guest_pending + 1);

    for (const wasm_rt_exnref_table_t *table = saved.tables; table != NULL; table = table->next) {
        words += mark_handles(table->data, table->data + table->size);
    }
    while (saved.first_unread != 0) {
        struct saved_exception *slot = &saved.slots[saved.first_unread];
        saved.first_unread = slot->next;
        words += mark_handles(&slot->exception, &slot->exception + 1);
    }
    return words;
}

/* Frees what cannot be reached, and grows until the next collection is far enough away to pay for itself. */
static __attribute__((noinline)) void make_room(const w2c_guest *instance)
{
    /* Puts the callers' registers on the stack. */
    __builtin_unwind_init();
    /* A library may have other instances, and run on other stacks, so it frees nothing. */
    size_t cost = GUEST_IS_LIBRARY ? 0 : mark_reachable(instance), live = 0;

    for (u32 index = 1; index < saved.count; index++) {
        live += saved.slots[index].is_marked |= GUEST_IS_LIBRARY;
    }
    size_t count = FEWEST_SLOTS + 2 * live + cost * sizeof(u64) / sizeof *saved.slots;
    if (count > saved.count) {
        struct saved_exception *slots = count > UINT32_MAX ? NULL : realloc(saved.slots, count * sizeof *slots);
        if (slots == NULL) {
            wasm_rt_trap(WASM_RT_TRAP_EXHAUSTION);
        }
        memset(slots + saved.count, 0, (count - saved.count) * sizeof *slots);
        saved.slots = slots;
        saved.count = (u32) count;
    }
    for (u32 index = 1; index < saved.count; index++) {
        if (!saved.slots[index].is_marked) {
            saved.slots[index] = (struct saved_exception) { .next = saved.first_free };
            saved.first_free = index;
        }
        saved.slots[index].is_marked = false;
    }
}

u64 w2c_repair_save(struct w2c_repair *instance)
{
    if (saved.first_free == 0) {
        make_room((const w2c_guest *) instance);
    }
    u32 index = saved.first_free;
    saved.first_free = saved.slots[index].next;
    saved.slots[index].exception = guest_pending;
    return HANDLE_PATTERN | index;
}

void w2c_repair_restore(struct w2c_repair *unused, u64 handle)
{
    guest_pending = saved.slots[(u32) handle].exception;
}

wasm_rt_exnref_t w2c_repair_save_ref(struct w2c_repair *instance)
{
    return (wasm_rt_exnref_t) { (void *) w2c_repair_save(instance) };
}

/* The oldest WABT has neither exnref nor this trap. */
#ifdef WASM_DEFAULT_PAGE_SIZE
void w2c_repair_restore_ref(struct w2c_repair *instance, wasm_rt_exnref_t reference)
{
    if (reference.tag == NULL) {
        wasm_rt_trap(WASM_RT_TRAP_NULL_REF);
    }
    w2c_repair_restore(instance, (u64) reference.tag);
}
#endif

void w2c_repair_trap_if_pending(struct w2c_repair *unused)
{
    if (guest_pending.tag != 0) {
        guest_pending.tag = 0;
        wasm_rt_trap(WASM_RT_TRAP_UNCAUGHT_EXCEPTION);
    }
}

void wasm_rt_allocate_exnref_table(wasm_rt_exnref_table_t *table, uint32_t size, uint32_t max_size)
{
    *table = (wasm_rt_exnref_table_t) { calloc((size_t) size + 1, sizeof *table->data), max_size, size, saved.tables };
    if (table->data == NULL) {
        wasm_rt_trap(WASM_RT_TRAP_EXHAUSTION);
    }
    saved.tables = table;
}

uint32_t wasm_rt_grow_exnref_table(wasm_rt_exnref_table_t *table, uint32_t added, wasm_rt_exnref_t value)
{
    u32 old_size = table->size;
    u64 size = (u64) old_size + added;
    wasm_rt_exnref_t *data = size > table->max_size ? NULL : realloc(table->data, (size + 1) * sizeof *data);

    if (data == NULL) {
        return UINT32_MAX;
    }
    table->data = data;
    table->size = (u32) size;
    exnref_table_fill(table, old_size, value, added);
    return old_size;
}

/* The data segments of a module, from the file that the rewrite moved them to. */

#define PASSIVE UINT64_MAX

struct segment { u64 start, length, address, memory; };

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "guest_data_file: .incbin \"data.bin\"\n"
        ".popsection");

extern HIDDEN const struct segment guest_data_file[];

static bool is_dropped[GUEST_DATA_SEGMENTS];

void w2c_repair_memory_init(struct w2c_repair *instance, u64 to, u32 from, u32 length, u32 index, u32 memory_index)
{
    static wasm_rt_memory_t *(*const memories[])(w2c_guest *) = { GUEST_MEMORIES };
    wasm_rt_memory_t *memory = memories[memory_index]((w2c_guest *) instance);
    const struct segment *segment = &guest_data_file[index];
    u64 available = is_dropped[index] ? 0 : segment->length;

    if ((u64) from + length > available || to > memory->size || length > memory->size - to) {
        wasm_rt_trap(WASM_RT_TRAP_OOB);
    }
    memcpy(memory->data + to, (const u8 *) guest_data_file + segment->start + from, length);
}

void w2c_repair_data_drop(struct w2c_repair *unused, u32 index)
{
    is_dropped[index] = true;
}

void w2c_repair_load_data(struct w2c_repair *instance)
{
    for (u32 index = 0; index < GUEST_DATA_SEGMENTS; index++) {
        const struct segment *segment = &guest_data_file[index];
        if (segment->memory != PASSIVE) {
            w2c_repair_memory_init(instance, segment->address, 0, (u32) segment->length, index, (u32) segment->memory);
            is_dropped[index] = true;
        }
    }
}

/* Stands in for instance.c. Each request is an export's number, a count and that many arguments, in 128 bits each.
   Instantiation and each request get one line: `ok` and the results in hexadecimal, or `trap` and the reason. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "instantiate.h"

typedef unsigned __int128 slot;

#define NOT_NULL ((slot) 1 << 64)
#define MOST_VALUES 1000

static sigjmp_buf after_trap;
static slot arguments[MOST_VALUES];
static slot results[MOST_VALUES];
static size_t result_count;

/* Several results come in a struct whose name we do not know, but whose layout we do. */
#define RECEIVE(fields, expression) \
    __auto_type value = expression; \
    memcpy(&fields, &value, sizeof value)

#define PASS_AS_BITS(type)                   \
    static type take_##type(slot bits)       \
    {                                        \
        type value;                          \
        memcpy(&value, &bits, sizeof value); \
        return value;                        \
    }                                        \
    static void give_##type(type value)      \
    {                                        \
        slot bits = 0;                       \
        memcpy(&bits, &value, sizeof value); \
        results[result_count++] = bits;      \
    }

PASS_AS_BITS(u32)
PASS_AS_BITS(u64)
PASS_AS_BITS(f32)
PASS_AS_BITS(f64)
#if GUEST_HAS_SIMD
PASS_AS_BITS(v128)
#endif

static wasm_rt_externref_t take_wasm_rt_externref_t(slot bits)
{
    return bits == 0 ? NULL : (void *) ((uintptr_t) bits + 1);
}

static void give_wasm_rt_externref_t(wasm_rt_externref_t reference)
{
    results[result_count++] = reference == NULL ? 0 : NOT_NULL | ((uintptr_t) reference - 1);
}

/* A script can pass no function but null. */
static wasm_rt_funcref_t take_wasm_rt_funcref_t(slot bits)
{
    return wasm_rt_funcref_null_value;
}

static void give_wasm_rt_funcref_t(wasm_rt_funcref_t reference)
{
    results[result_count++] = reference.func == NULL ? 0 : NOT_NULL;
}

#ifdef GUEST_PAYLOAD_BYTES
static wasm_rt_exnref_t take_wasm_rt_exnref_t(slot bits)
{
    return wasm_rt_exnref_null_value;
}

static void give_wasm_rt_exnref_t(wasm_rt_exnref_t reference)
{
    results[result_count++] = reference.tag == NULL ? 0 : NOT_NULL;
}
#endif

/* Written for each module, and put after this file. */
static void call(size_t export);

void guest_trapped(wasm_rt_trap_t trap)
{
    siglongjmp(after_trap, trap);
}

static void answer(void (*act)(size_t), size_t export)
{
    wasm_rt_trap_t trap = sigsetjmp(after_trap, 1);

    if (trap != WASM_RT_TRAP_NONE) {
        printf("trap %s\n", wasm_rt_strerror(trap));
        return;
    }
    result_count = 0;
    act(export);
    printf("ok");
    for (size_t index = 0; index < result_count; index++) {
        printf(" %llx%016llx", (unsigned long long) (results[index] >> 64), (unsigned long long) results[index]);
    }
    printf("\n");
}

static void start(size_t unused)
{
    wasm2c_guest_instantiate(&guest);
}

void guest_run(void)
{
    slot request[2];

    prepare_runtime();
    answer(start, 0);
    while (fread(request, sizeof request, 1, stdin) == 1 && request[1] <= MOST_VALUES &&
           fread(arguments, sizeof *arguments, request[1], stdin) == request[1]) {
        answer(call, request[0]);
    }
}

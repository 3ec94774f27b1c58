/* The embedding of wasm2c's output that wasm2c.rs loads. A call returns NULL, or the text of its trap. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "module.h"

#define EXPORTED __attribute__((visibility("default")))

struct w2c_host {
    void (*lap)(u32 phase);
    void (*idle)(void);
};

struct instance {
    w2c_guest guest;
    struct w2c_host host;
};

static _Thread_local sigjmp_buf *caller;
static _Thread_local wasm_rt_trap_t last_trap;

/* WASM_RT_TRAP_HANDLER. The runtime's signal handler calls it for any fault, the host's own too. */
void guest_trapped(wasm_rt_trap_t trap)
{
    if (caller == NULL) {
        abort();
    }
    last_trap = trap;
    siglongjmp(*caller, 1);
}

/* The jump may have left a signal handler, with its signal still blocked. */
static const char *recover(void)
{
    sigset_t faults;

    caller = NULL;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return wasm_rt_strerror(last_trap);
}

/* WABT's own wasm_rt_impl_try saves the signal mask, which would add a system call to every call. */
#define CATCHING_TRAPS(call)                                                                                 \
    sigjmp_buf here;                                                                                         \
    if (sigsetjmp(here, 0) != 0) {                                                                           \
        return recover();                                                                                    \
    }                                                                                                        \
    caller = &here;                                                                                          \
    call;                                                                                                    \
    caller = NULL;                                                                                           \
    return NULL

void w2c_host_lap(struct w2c_host *host, u32 phase)
{
    host->lap(phase);
}

void w2c_host_idle(struct w2c_host *host)
{
    host->idle();
}

EXPORTED void guest_prepare_thread(void)
{
    static _Thread_local bool is_prepared;

    if (!is_prepared) {
        wasm_rt_init();
        is_prepared = true;
    }
}

EXPORTED struct instance *guest_new(void (*lap)(u32), void (*idle)(void))
{
    struct instance *instance = calloc(1, sizeof *instance);

    if (instance != NULL) {
        instance->host = (struct w2c_host) { lap, idle };
        wasm2c_guest_instantiate(&instance->guest, &instance->host);
    }
    return instance;
}

EXPORTED void guest_delete(struct instance *instance)
{
    wasm2c_guest_free(&instance->guest);
    free(instance);
}

EXPORTED u8 *guest_memory(struct instance *instance, u64 *size)
{
    wasm_rt_memory_t *memory = w2c_guest_memory(&instance->guest);

    *size = memory->size;
    return memory->data;
}

EXPORTED const char *guest_allocate(struct instance *instance, u32 length, u64 *address)
{
    CATCHING_TRAPS(*address = w2c_guest_allocate(&instance->guest, length));
}

EXPORTED const char *guest_release(struct instance *instance, u64 address)
{
    CATCHING_TRAPS(w2c_guest_release(&instance->guest, address));
}

EXPORTED const char *guest_receive(struct instance *instance, u32 strategy, u64 address, u32 length,
                                   u32 is_traced, s64 *answer)
{
    CATCHING_TRAPS(*answer = w2c_guest_receive(&instance->guest, strategy, address, length, is_traced));
}

EXPORTED const char *guest_nothing(struct instance *instance)
{
    CATCHING_TRAPS(w2c_guest_nothing(&instance->guest));
}

EXPORTED const char *guest_call_host(struct instance *instance, u32 count, u32 is_traced)
{
    CATCHING_TRAPS(w2c_guest_call_host(&instance->guest, count, is_traced));
}

/* How the process starts and ends. This is compiled for any CPU, so that it can report an unfit one. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process.h"

/* The status with which Wasmtime reports a trap: 128 + SIGABRT. */
#define TRAP_STATUS 134
/* A shell's status for a program that it found but cannot run. */
#define CANNOT_RUN_STATUS 126

/* This may run in a signal handler, on a small stack. */
static _Noreturn void exit_saying(int status, const char *before, const char *subject, const char *after)
{
    const char *parts[] = { before, subject, after };

    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++) {
        if (write(STDERR_FILENO, parts[part], strlen(parts[part])) < 0) {
            break;
        }
    }
    _exit(status);
}

void exit_with_trap(const char *reason)
{
    exit_saying(TRAP_STATUS, "wasm trap: ", reason, "\n");
}

void refuse_to_start(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(CANNOT_RUN_STATUS);
}

static void report_unfit_cpu(int signal)
{
    exit_saying(CANNOT_RUN_STATUS, "error: this CPU lacks an instruction of the one that the program was built for (",
                guest_cpu, "); build it again with `wasmgap wasm2c --cpu baseline`, or with this CPU's name\n");
}

static void (*report_fault)(bool is_out_of_bounds);

static void on_fault(int signal, siginfo_t *fault, void *context)
{
    report_fault(is_reserved(fault->si_addr));
}

/* A module can fault in a memory's reserved addresses, or by filling the stack. WABT tells the two apart by the kind of
   fault, which is the same for both where the stack ends in a guard page, as under qemu-user. */
void catch_faults(void (*report)(bool is_out_of_bounds))
{
    static char handler_stack[1 << 16];

    report_fault = report;
    sigaltstack(&(stack_t) { .ss_sp = handler_stack, .ss_size = sizeof handler_stack }, NULL);
    sigaction(SIGSEGV, &(struct sigaction) { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK }, NULL);
}

#ifdef __x86_64__
/* WABT's own Segue sets the base again. Without FSGSBASE it makes this same call, so this one tells if it can. */
void start_segue(const uint8_t *base)
{
    enum { SET_GS = 0x1001 };

    if (syscall(SYS_arch_prctl, SET_GS, base) != 0) {
        refuse_to_start("this program uses Segue, but this system does not let it set the gs segment (%s); "
                        "build it again with `wasmgap wasm2c --stock`", strerror(errno));
    }
}
#endif

/* WABT's runtime calls this for calloc. It would use a null result as the base of a table or a memory. */
void *guest_calloc(size_t count, size_t size)
{
    void *bytes = calloc(count, size);

    if (bytes == NULL) {
        refuse_to_start("there is not enough memory for the tables and memories that the module declares");
    }
    return bytes;
}

/* And this for realloc. A size that has wrapped to 0 would free a memory that stays in use. */
void *guest_realloc(void *bytes, size_t size)
{
    return size == 0 ? NULL : realloc(bytes, size);
}

/* Otherwise a file of the guest's would take a closed stream's number, and get that stream's text. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) {
            refuse_to_start("a standard stream is closed, and /dev/null cannot stand in for it");
        }
    }
}

int main(int argc, char **argv)
{
    signal(SIGILL, report_unfit_cpu);
    fill_closed_streams();
    wasi_init(argc, argv);
    guest_run();
    return 0;
}

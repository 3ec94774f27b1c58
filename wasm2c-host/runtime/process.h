/* What passes between the code that is compiled for each module and the code that is compiled once. */
#ifndef PROCESS_H
#define PROCESS_H

#include <stdbool.h>
#include <stdint.h>

extern const char guest_cpu[];
void guest_run(void);

_Noreturn void exit_with_trap(const char *reason);
_Noreturn void refuse_to_start(const char *format, ...) __attribute__((format(printf, 1, 2)));
void catch_faults(void (*report)(bool is_out_of_bounds));
void start_segue(const uint8_t *base);

/* The size of a streamlined module's memory. The module keeps it up to date. */
extern uint64_t guest_memory_bytes __attribute__((visibility("hidden")));
uint8_t *reserve_memory(uint64_t initial_bytes);
void grow_in_huge_pages(void);
/* Whether the address is among those of a memory that guard pages protect. */
bool is_reserved(const void *address);

void wasi_init(int argc, char **argv);
/* The places of the memory's address and size, since both may change as it grows. */
void wasi_use_memory(uint8_t *const *data, const uint64_t *size);

#endif

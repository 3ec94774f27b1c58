/* WASI preview 1 for a program that uses only its arguments, clocks, randomness and standard streams. */
#ifndef WASI_H
#define WASI_H

#include "wasm-rt.h"

void wasi_init(wasm_rt_memory_t *guest_memory, int argc, char **argv);

#endif

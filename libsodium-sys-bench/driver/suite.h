/* What the native suite tells wasmgap about itself. src/bindings.rs is generated from this file. */
#ifndef SUITE_H
#define SUITE_H

#define SUITE_EXPORT __attribute__((visibility("default")))

struct suite_case {
    const char *name;
    int (*run)(void);
};

/* The linked cases, ended by one without a name. */
SUITE_EXPORT const struct suite_case *suite_cases(void);

/* The version that the linked libsodium reports. */
SUITE_EXPORT const char *suite_sodium_version(void);

/* The name of a CPU feature that libsodium uses on this machine, or null past the last one. */
SUITE_EXPORT const char *suite_cpu_feature(unsigned index);

#endif

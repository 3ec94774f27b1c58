/* The case table, and libsodium's account of itself. */
#include "suite.h"

#include <stddef.h>

#include "sodium.h"

/* cases.inc is generated: one CASE(function, "name") for each test that was found. */
#define CASE(function, name) int function(void);
#include "cases.inc"
#undef CASE

const struct suite_case *suite_cases(void)
{
#define CASE(function, name) { name, function },
    static const struct suite_case cases[] = {
#include "cases.inc"
        { NULL, NULL }
    };
    return cases;
}

const char *suite_sodium_version(void)
{
    return sodium_version_string();
}

#ifndef __wasm__
/* Weak, because older releases lack some of these queries. */
#define CPU_FEATURES(X) X(sse2) X(ssse3) X(sse41) X(avx) X(avx2) X(avx512f) X(aesni) X(pclmul) X(neon) X(armcrypto)
#define DECLARE(feature) __attribute__((weak)) int sodium_runtime_has_##feature(void);
CPU_FEATURES(DECLARE)

const char *suite_cpu_feature(unsigned index)
{
    if (sodium_init() < 0) {
        return NULL;
    }
#define QUERY(feature)                                                                         \
    if (sodium_runtime_has_##feature && sodium_runtime_has_##feature() && index-- == 0) { \
        return #feature;                                                                       \
    }
    CPU_FEATURES(QUERY)
    return NULL;
}
#endif

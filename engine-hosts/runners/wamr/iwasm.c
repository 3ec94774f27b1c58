/* A stand-in for WAMR's iwasm, which no registry has:
 *
 *     iwasm [--interp | --stack-size=BYTES | --env=NAME=VALUE | --map-dir=GUEST::HOST].. MODULE [ARGUMENT..]
 *
 * One build runs compiled modules, and another interprets. Only the second takes --interp. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bh_read_file.h"
#include "wasm_export.h"

/* iwasm's defaults for a WASI program. */
#define STACK_SIZE (64 * 1024)
#define HEAP_SIZE 0

static int complain(const char *complaint)
{
    fprintf(stderr, "%s\n", complaint);
    return 1;
}

int main(int argc, char **argv)
{
    char error[256] = "";
    const char *variables[argc], *grants[argc];
    uint32_t size, stack_size = STACK_SIZE, variable_count = 0, grant_count = 0;

    for (; argc > 1; argc--, argv++) {
        if (strncmp(argv[1], "--env=", strlen("--env=")) == 0) {
            variables[variable_count++] = argv[1] + strlen("--env=");
        } else if (strncmp(argv[1], "--map-dir=", strlen("--map-dir=")) == 0) {
            grants[grant_count++] = argv[1] + strlen("--map-dir=");
        } else if (strncmp(argv[1], "--stack-size=", strlen("--stack-size=")) == 0) {
            stack_size = (uint32_t) atoi(argv[1] + strlen("--stack-size="));
        } else if (strcmp(argv[1], "--interp") != 0 || !WASM_ENABLE_INTERP) {
            break;
        }
    }
    if (argc < 2 || !wasm_runtime_init()) {
        return complain("usage: iwasm MODULE [ARGUMENT..]");
    }
    uint8_t *bytes = (uint8_t *) bh_read_file_to_buffer(argv[1], &size);
    wasm_module_t module = bytes == NULL ? NULL : wasm_runtime_load(bytes, size, error, sizeof error);
    if (module == NULL) {
        return complain(bytes == NULL ? "cannot read the module" : error);
    }
    wasm_runtime_set_wasi_args(module, NULL, 0, grants, grant_count, variables, variable_count, argv + 1, argc - 1);
    wasm_module_inst_t instance = wasm_runtime_instantiate(module, stack_size, HEAP_SIZE, error, sizeof error);
    if (instance == NULL) {
        return complain(error);
    }
    wasm_application_execute_main(instance, argc - 1, argv + 1);
    const char *trap = wasm_runtime_get_exception(instance);
    return trap != NULL ? complain(trap) : (int) wasm_runtime_get_wasi_exit_code(instance);
}

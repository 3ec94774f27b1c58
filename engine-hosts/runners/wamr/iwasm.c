/* A stand-in for WAMR's iwasm, which no registry has: iwasm COMPILED [ARGUMENT..] */
#include <stdio.h>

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
    uint32_t size;

    if (argc < 2 || !wasm_runtime_init()) {
        return complain("usage: iwasm COMPILED [ARGUMENT..]");
    }
    uint8_t *bytes = (uint8_t *) bh_read_file_to_buffer(argv[1], &size);
    wasm_module_t module = bytes == NULL ? NULL : wasm_runtime_load(bytes, size, error, sizeof error);
    if (module == NULL) {
        return complain(bytes == NULL ? "cannot read the module" : error);
    }
    wasm_runtime_set_wasi_args(module, NULL, 0, NULL, 0, NULL, 0, argv + 1, argc - 1);
    wasm_module_inst_t instance = wasm_runtime_instantiate(module, STACK_SIZE, HEAP_SIZE, error, sizeof error);
    if (instance == NULL) {
        return complain(error);
    }
    wasm_application_execute_main(instance, argc - 1, argv + 1);
    const char *trap = wasm_runtime_get_exception(instance);
    return trap != NULL ? complain(trap) : (int) wasm_runtime_get_wasi_exit_code(instance);
}

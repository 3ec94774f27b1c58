/* A stand-in for WAMR's wamrc, which no registry has: its defaults, and the flags that we pass. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aot_export.h"
#include "bh_read_file.h"
#include "wasm_export.h"

#define AS_THE_PLATFORM_NEEDS 2
#define SEGUE_FOR_EVERY_ACCESS 0x1f1f

static void require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "%s\n", complaint);
        exit(1);
    }
}

static char *value_of(char *argument, const char *flag)
{
    return strncmp(argument, flag, strlen(flag)) == 0 ? argument + strlen(flag) : NULL;
}

static void apply(char *flag, AOTCompOption *option)
{
    char *value;

    if ((value = value_of(flag, "--target="))) {
        option->target_arch = value;
    } else if ((value = value_of(flag, "--cpu="))) {
        option->target_cpu = value;
    } else if ((value = value_of(flag, "--opt-level="))) {
        option->opt_level = (uint32_t) atoi(value);
    } else if (strcmp(flag, "--enable-segue") == 0) {
        option->segue_flags = SEGUE_FOR_EVERY_ACCESS;
    } else if (strcmp(flag, "--enable-tail-call") == 0) {
        option->enable_tail_call = true;
    } else {
        require(strcmp(flag, "--enable-extended-const") == 0, "this stand-in for wamrc lacks that flag");
        option->enable_extended_const = true;
    }
}

int main(int argc, char **argv)
{
    AOTCompOption option = {
        .opt_level = 3,
        .size_level = 3,
        .output_format = AOT_FORMAT_FILE,
        .bounds_checks = AS_THE_PLATFORM_NEEDS,
        .stack_bounds_checks = AS_THE_PLATFORM_NEEDS,
        .enable_simd = true,
        .enable_aux_stack_check = true,
        .enable_bulk_memory = true,
        .enable_bulk_memory_opt = true,
        .enable_ref_types = true,
        .enable_call_indirect_overlong = true,
    };
    char error[256] = "";
    uint32_t size;

    require(argc >= 4 && strcmp(argv[argc - 3], "-o") == 0, "usage: wamrc [FLAG..] -o OUTPUT MODULE");
    aot_call_stack_features_init_default(&option.call_stack_features);
    for (int index = 1; index < argc - 3; index++) {
        apply(argv[index], &option);
    }
    require(wasm_runtime_init(), "WAMR did not start");
    wasm_runtime_set_log_level(WASM_LOG_LEVEL_ERROR);
    uint8_t *bytes = (uint8_t *) bh_read_file_to_buffer(argv[argc - 1], &size);
    require(bytes != NULL, "cannot read the module");
    wasm_module_t module = wasm_runtime_load(bytes, size, error, sizeof error);
    require(module != NULL, error);
    aot_comp_data_t data = aot_create_comp_data(module, option.target_arch, false);
    aot_comp_context_t context = data == NULL ? NULL : aot_create_comp_context(data, &option);
    bool is_written = context != NULL && aot_compile_wasm(context) && aot_emit_aot_file(context, data, argv[argc - 2]);
    require(is_written, aot_get_last_error());
    return 0;
}

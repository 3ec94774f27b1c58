/* The part of Wasmtime's command line that we use, on any release of its C API library:
 *
 *     runner LIBRARY compile [SETTING..] -o OUTPUT MODULE
 *     runner LIBRARY run --allow-precompiled [SETTING..]
 *         [--env=NAME=VALUE | --dir=HOST::GUEST].. COMPILED [ARGUMENT..]
 *
 * A SETTING is -WFEATURE, -Wmax-wasm-stack=BYTES, -Ccompiler=winch or --target=TARGET.
 *
 * The library comes without headers, so each call states its own type. The build defines its
 * MAJOR_VERSION. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define API(result, name, ...) ((result(*)(__VA_ARGS__)) symbol(#name))

#define TRAP_STATUS 134
#define EXTERN_FUNC 0
#define STRATEGY_WINCH 2
#define READ_AND_WRITE 3
#define FIRST_WITH_ONE_PERMISSION 48

struct bytes {
    size_t size;
    char *data;
};

/* Handles differ in size between releases. We only pass them on, so ample room is enough. */
struct handle {
    uint64_t room[8];
};

struct export {
    uint8_t kind;
    struct handle of;
};

static void *library;

static _Noreturn void die(const char *what, const char *detail)
{
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(1);
}

static void *symbol(const char *name)
{
    void *address = dlsym(library, name);

    if (address == NULL) {
        die("this release of Wasmtime lacks", name);
    }
    return address;
}

static _Noreturn void exit_with(struct bytes message, int status)
{
    fprintf(stderr, "%.*s\n", (int) message.size, message.data);
    exit(status);
}

static void check(void *error, int failure_status)
{
    struct bytes message;
    int status;

    if (error == NULL) {
        return;
    }
    if (API(bool, wasmtime_error_exit_status, void *, int *)(error, &status)) {
        exit(status);
    }
    API(void, wasmtime_error_message, void *, struct bytes *)(error, &message);
    exit_with(message, failure_status);
}

static void check_trap(void *trap)
{
    struct bytes message;

    if (trap != NULL) {
        API(void, wasm_trap_message, void *, struct bytes *)(trap, &message);
        exit_with(message, TRAP_STATUS);
    }
}

static struct bytes read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file == NULL || fseek(file, 0, SEEK_END) != 0 ? -1 : ftell(file);
    struct bytes contents = { (size_t) size, size < 0 ? NULL : malloc((size_t) size + 1) };

    if (contents.data == NULL || fseek(file, 0, SEEK_SET) != 0 ||
        fread(contents.data, 1, contents.size, file) != contents.size) {
        die("cannot read", path);
    }
    fclose(file);
    return contents;
}

static void compile(void *engine, const char *input, const char *output)
{
    struct bytes wasm = read_file(input), compiled;
    void *module;

    check(API(void *, wasmtime_module_new, void *, char *, size_t, void **)(engine, wasm.data, wasm.size, &module), 1);
    check(API(void *, wasmtime_module_serialize, void *, struct bytes *)(module, &compiled), 1);
    FILE *file = fopen(output, "wb");
    if (file == NULL || fwrite(compiled.data, 1, compiled.size, file) != compiled.size || fclose(file) != 0) {
        die("cannot write", output);
    }
}

/* Ends `text` at the first `separator`, and returns what follows that. */
static char *split(char *text, const char *separator)
{
    char *found = strstr(text, separator);

    if (found == NULL) {
        die("cannot read the flag", text);
    }
    *found = '\0';
    return found + strlen(separator);
}

/* For reading and writing. The oldest releases take no permissions, and do not see ours. */
static bool open_folder(void *wasi, const char *host, const char *guest)
{
    size_t permissions = MAJOR_VERSION >= FIRST_WITH_ONE_PERMISSION ? true : READ_AND_WRITE;

    return API(bool, wasi_config_preopen_dir, void *, const char *, const char *, size_t, size_t)(
        wasi, host, guest, permissions, READ_AND_WRITE);
}

/* Applies the leading --env and --dir flags, and returns their number. */
static int grant(void *wasi, int argc, char **argv)
{
    char *names[argc], *values[argc];
    size_t variables = 0;
    int taken = 0;

    for (; taken < argc - 1 && strncmp(argv[taken], "--", 2) == 0; taken++) {
        char *value = split(argv[taken], "=");

        if (strcmp(argv[taken], "--env") == 0) {
            values[variables] = split(value, "=");
            names[variables++] = value;
        } else if (strcmp(argv[taken], "--dir") != 0) {
            die("our runner lacks the flag", argv[taken]);
        } else if (!open_folder(wasi, value, split(value, "::"))) {
            die("cannot grant", value);
        }
    }
    API(void, wasi_config_set_env, void *, size_t, char **, char **)(wasi, variables, names, values);
    return taken;
}

static void *new_context(void *engine, void *wasi, int argc, char **argv)
{
    void *store = API(void *, wasmtime_store_new, void *, void *, void *)(engine, NULL, NULL);
    void *context = API(void *, wasmtime_store_context, void *)(store);

    API(void, wasi_config_set_argv, void *, size_t, char **)(wasi, (size_t) argc, argv);
    API(void, wasi_config_inherit_stdin, void *)(wasi);
    API(void, wasi_config_inherit_stdout, void *)(wasi);
    API(void, wasi_config_inherit_stderr, void *)(wasi);
    check(API(void *, wasmtime_context_set_wasi, void *, void *)(context, wasi), 1);
    return context;
}

static void run(void *engine, int argc, char **argv)
{
    void *wasi = API(void *, wasi_config_new, void)();
    int flags = grant(wasi, argc, argv);
    void *context = new_context(engine, wasi, argc - flags, argv + flags);
    void *linker = API(void *, wasmtime_linker_new, void *)(engine);
    void *module, *trap = NULL;
    struct handle instance;
    struct export start;

    check(API(void *, wasmtime_module_deserialize_file, void *, char *, void **)(engine, argv[flags], &module), 1);
    check(API(void *, wasmtime_linker_define_wasi, void *)(linker), 1);
    check(API(void *, wasmtime_linker_instantiate, void *, void *, void *, struct handle *, void **)(
              linker, context, module, &instance, &trap), 1);
    check_trap(trap);
    if (!API(bool, wasmtime_instance_export_get, void *, struct handle *, const char *, size_t, struct export *)(
            context, &instance, "_start", strlen("_start"), &start) || start.kind != EXTERN_FUNC) {
        die("the module exports no function", "_start");
    }
    check(API(void *, wasmtime_func_call, void *, struct handle *, void *, size_t, void *, size_t, void **)(
              context, &start.of, NULL, 0, NULL, 0, &trap), TRAP_STATUS);
    check_trap(trap);
}

/* -Wwide-arithmetic is wasmtime_config_wasm_wide_arithmetic_set. */
static void switch_on(void *config, const char *feature)
{
    char setter[128];

    snprintf(setter, sizeof setter, "wasmtime_config_%s%s_set", strcmp(feature, "shared-memory") ? "wasm_" : "", feature);
    for (char *dash; (dash = strchr(setter, '-')) != NULL;) {
        *dash = '_';
    }
    ((void (*)(void *, bool)) symbol(setter))(config, true);
}

/* Wasmtime refuses a limit above the size of its asynchronous stacks, even though we use none. */
static void limit_stack(void *config, size_t bytes)
{
    void (*set_async_size)(void *, uint64_t) = dlsym(library, "wasmtime_config_async_stack_size_set");

    API(void, wasmtime_config_max_wasm_stack_set, void *, size_t)(config, bytes);
    if (set_async_size != NULL) {
        set_async_size(config, 2 * bytes);
    }
}

/* Returns false if the argument is not a setting. */
static bool configure(void *config, const char *argument)
{
    size_t stack_bytes;

    if (sscanf(argument, "-Wmax-wasm-stack=%zu", &stack_bytes) == 1) {
        limit_stack(config, stack_bytes);
    } else if (strncmp(argument, "-W", 2) == 0) {
        switch_on(config, argument + 2);
    } else if (strcmp(argument, "-Ccompiler=winch") == 0) {
        API(void, wasmtime_config_strategy_set, void *, uint8_t)(config, STRATEGY_WINCH);
    } else if (strncmp(argument, "--target=", strlen("--target=")) == 0) {
        check(API(void *, wasmtime_config_target_set, void *, const char *)(config, argument + strlen("--target=")), 1);
    } else {
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    const char *usage = "runner LIBRARY (compile -o OUTPUT MODULE | run --allow-precompiled COMPILED)";

    if (argc < 5) {
        die("usage", usage);
    }
    if ((library = dlopen(argv[1], RTLD_NOW)) == NULL) {
        die("cannot load Wasmtime", dlerror());
    }
    void *config = API(void *, wasm_config_new, void)();
    bool is_run = strcmp(argv[2], "run") == 0 && strcmp(argv[3], "--allow-precompiled") == 0;
    int next = is_run ? 4 : 3;
    while (next < argc && configure(config, argv[next])) {
        next++;
    }
    void *engine = API(void *, wasm_engine_new_with_config, void *)(config);
    if (is_run && next < argc) {
        run(engine, argc - next, argv + next);
    } else if (strcmp(argv[2], "compile") == 0 && argc == next + 3 && strcmp(argv[next], "-o") == 0) {
        compile(engine, argv[next + 2], argv[next + 1]);
    } else {
        die("usage", usage);
    }
    return 0;
}

/* Compiles quickjs.mjs and calls its default export. */
#include "driver.h"
#include "quickjs.h"

static const char SCRIPT[] = {
#embed "quickjs.mjs"
    , 0
};

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    JSContext *context = JS_NewContext(JS_NewRuntime());
    int flags = JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY;
    JSValue module = JS_Eval(context, SCRIPT, sizeof SCRIPT - 1, "quickjs.mjs", flags);

    CHECK(!JS_IsException(module));
    CHECK(!JS_IsException(JS_EvalFunction(context, JS_DupValue(context, module))));
    JSValue work = JS_GetPropertyStr(context, JS_GetModuleNamespace(context, JS_VALUE_GET_PTR(module)), "default");
    JSValue seed = JS_NewInt32(context, 1 + (int32_t) random_below(1 << 30));
    JSValue result = JS_Call(context, work, JS_UNDEFINED, 1, &seed);

    CHECK(!JS_IsException(result));
    puts(JS_ToCString(context, result));
    return 0;
}

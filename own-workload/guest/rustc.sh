#!/bin/sh
# Cargo starts rustc through this script, which swaps in the benchmark harnesses that lie beside it. The project's
# manifests and lock file stay as they are.

criterion=${0%/*}/criterion-$CARGO_PKG_VERSION
if [ "$CARGO_PKG_NAME" = criterion ] && [ -d "$criterion" ]; then
    for argument; do
        shift
        case $argument in
            src/lib.rs | */src/lib.rs) argument=$criterion/lib.rs ;;
            # Criterion refuses this feature on WebAssembly. Only its statistics use it, and those do not run.
            'feature="rayon"') argument='feature="default"' ;;
        esac
        set -- "$@" "$argument"
    done
    exec "$@"
fi

for argument; do
    if [ "$argument" = --test ]; then
        # #[bench] is unstable, and this lets a stable compiler take it.
        RUSTC_BOOTSTRAP=1 exec "$@" --extern "test=$WASMGAP_LIBTEST"
    fi
done
exec "$@"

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

is_executable= has_target= linker=
for argument; do
    case $argument in
        --test)
            # #[bench] is unstable, and this lets a stable compiler take it.
            export RUSTC_BOOTSTRAP=1
            set -- "$@" --extern "test=$WASMGAP_LIBTEST"
            is_executable=yes
            ;;
        # A benchmark with a harness of its own is compiled with `--cfg test`, and no crate type.
        bin | test) is_executable=yes ;;
        # Build scripts get none.
        --target) has_target=yes ;;
        linker=* | -Clinker=*) linker=${argument#*=} ;;
    esac
done
if [ -z "$WASMGAP_LINKS" ] || [ -z "$is_executable" ] || [ -z "$has_target" ]; then
    exec "$@"
fi

# link.sh stands in for the linker under the same name, since rustc chooses its arguments by that name.
WASMGAP_LINKER=$(command -v "${linker:-cc}") || exec "$@"
export WASMGAP_LINKER
stand_ins=$(mktemp -d) || exit
trap 'rm -rf "$stand_ins"' EXIT
stand_in=$stand_ins/${WASMGAP_LINKER##*/}
ln -s "${0%/*}/link.sh" "$stand_in"
PATH=$stand_ins:$PATH "$@" ${linker:+"-Clinker=$stand_in"}

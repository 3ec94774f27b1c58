#!/bin/sh
# The cc crate takes a compiler as one path, and names this machine in a form that Zig does not read.
for argument do
    shift
    case $argument in
    --target=*) ;;
    *) set -- "$@" "$argument" ;;
    esac
done
exec "$WASMGAP_ZIG" cc "$@"

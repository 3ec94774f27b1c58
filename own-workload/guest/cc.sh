#!/bin/sh
# The start of a script that is the C compiler of build scripts. Its last line, which is added to it, calls Zig.

# The cc crate names the target as LLVM does, which Zig refuses. The last line names it for Zig.
for argument; do
    shift
    case $argument in
        --target=*) ;;
        *) set -- "$@" "$argument" ;;
    esac
done

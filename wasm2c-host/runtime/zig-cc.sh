#!/bin/sh
# The cc crate takes a compiler as one path.
exec "$WASMGAP_ZIG" cc "$@"

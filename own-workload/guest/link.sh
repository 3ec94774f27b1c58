#!/bin/sh
# rustc.sh has rustc start this script as its linker. It runs the real one, and keeps what is needed to repeat the link
# with the code at other addresses: the command, and the files that rustc is about to delete.

# A wrapper such as ccache looks for the next program of its name, and must not find this one again.
PATH=${PATH%%"${0%/*}":*}${PATH#*"${0%/*}":}
"$WASMGAP_LINKER" "$@" || exit

for argument; do
    [ "$previous" = -o ] && output=$argument
    previous=$argument
done
[ -f "$output" ] || exit 0

set -e
record=$WASMGAP_LINKS/${output##*/}
rm -rf "$record"
mkdir -p "$record"
keep() { ln "$1" "$record/$2" 2>/dev/null || cp "$1" "$record/$2"; }
for argument; do
    shift
    case $argument in
        *.rcgu.o | */rustc??????/*)
            if [ -f "$argument" ]; then
                keep "$argument" "${argument##*/}"
                argument=$record/${argument##*/}
            fi
            ;;
    esac
    set -- "$@" "$argument"
done
printf '%s\0' "$PWD" "$PATH" "$WASMGAP_LINKER" "$@" >"$record/command"
keep "$output" program

#!/usr/bin/env bash
# Compile and link for macOS with zig's clang. Nothing is run.  usage: macos.sh [arm64] [x86_64]
# It needs Debian 12 and micromamba.
. "$(dirname "$0")/cross_common.sh"
need_debian llvm
enter_source
zig=$("$python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
export ZIG_GLOBAL_CACHE_DIR=$work/zig ZIG_LOCAL_CACHE_DIR=$work/zig

[ $# -gt 0 ] || set -- arm64 x86_64
for cpu in "$@"; do
    case $cpu in
        arm64) conda=osx-arm64 target=aarch64-macos ;;
        x86_64) conda=osx-64 target=x86_64-macos ;;
        *) echo "unknown CPU '$cpu'; expected arm64 or x86_64" >&2; exit 2 ;;
    esac
    foreign_python "$work/$conda" "$conda" --no-deps
    find src -name '*.so' -delete
    "$python" scripts/cross_build.py "macosx-11.0-$cpu" --linker "${zig@Q} cc -target $target -shared -s -undefined dynamic_lookup" \
        --compiler "$zig" cc -target "$target" -fno-sanitize=all -isystem "$work/$conda/include/python3.12"
    # An extension leaves Python's symbols to be found when it is loaded, so the linker lets any unknown name pass.
    find src -name '*.so' -exec llvm-nm -m --undefined-only {} + | awk '/undefined/ && !/from libSystem/ { print $3 }' |
        sort -u >"$scratch/needed"
    llvm-nm --defined-only --extern-only --format=just-symbols "$work/$conda/bin/python3.12" | sort -u >"$scratch/offered"
    missing=$(comm -23 "$scratch/needed" "$scratch/offered")
    [ -s "$scratch/needed" ] && [ -z "$missing" ] || { echo "symbols that nothing defines: $missing" >&2; exit 1; }
    echo "Python defines all $(wc -l <"$scratch/needed") symbols that are left for it"
done

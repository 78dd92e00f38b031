#!/usr/bin/env bash
# Run the tests under AddressSanitizer and UBSan, with Cython's bounds checks on. Needs GCC on Linux.
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
optimise_less "$scratch/source"
new_environment "$scratch/env" pytest hypothesis networkx
# Lines are enough for a report, and much quicker to compile than the places of variables.
WAYCOUNT_BOUNDSCHECK=1 CC=gcc CFLAGS="-g -g1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
    "$scratch/env/bin/python" -m pip install --quiet "$scratch/source"
cd "$scratch/source"
# The C++ runtime must be there when ASan starts, or an exception in a dependency aborts.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)" PYTHONMALLOC=malloc \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
    "$scratch/env/bin/python" -m pytest -q --capture=sys "$@"

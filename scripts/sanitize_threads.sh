#!/usr/bin/env bash
# Run the tests that use threads under ThreadSanitizer. Needs GCC on Linux.
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
optimise_less "$scratch/source"
new_environment "$scratch/env" pytest hypothesis
CC=gcc CFLAGS="-g -g1 -fsanitize=thread" "$scratch/env/bin/python" -m pip install --quiet "$scratch/source"
cd "$scratch/source"
# Its runtime needs a predictable address space, and would report BLAS's threads, which it can't see into.
OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1 setarch -R env LD_PRELOAD="$(gcc -print-file-name=libtsan.so)" \
    "$scratch/env/bin/python" -m pytest -q --capture=sys -k "threads and not child_process and not ctrl_c" "$@"

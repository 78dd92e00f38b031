#!/usr/bin/env bash
# Fuzz the file readers with atheris, under AddressSanitizer.  usage: fuzz.sh [SECONDS]
# An input that fails is left in the current folder as crash-*.
. "$(dirname "$0")/common.sh"
need_debian clang
new_environment "$scratch/env" atheris pytest hypothesis osmium pyyaml
copy_source "$scratch/source"
CC=clang LDSHARED="clang -shared" CFLAGS="-g -fsanitize=address,fuzzer-no-link" \
    "$scratch/env/bin/python" -m pip install --quiet "$scratch/source"
runtime=$("$scratch/env/bin/python" -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so
mkdir "$scratch/corpus"
# The C++ runtime must be there when ASan starts, or an exception in libosmium aborts.
LD_PRELOAD="$runtime $(gcc -print-file-name=libstdc++.so.6)" ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH="$scratch/source/tests:$scratch/source/tests/formats" \
    "$scratch/env/bin/python" "$root/scripts/fuzz_readers.py" "$scratch/corpus" \
    -max_total_time="${1:-600}" -max_len=2000 -timeout=10

#!/usr/bin/env bash
# Test, on x86-64 Debian 12, the back ends that this CPU can't run. See also windows.sh and macos.sh.
# usage: emulate.sh [neon] [old-x86] [avx512] [plain-c] [-- PYTEST ARGUMENT...]
. "$(dirname "$0")/common.sh"
# Ctrl-C, memory and imports are tested in processes of their own, which the emulators would not run.
KERNEL_TESTS=(tests/counting tests/grids tests/weighing tests/series tests/grid_search tests/roads/test_road{s,_trips}.py
    tests/elimination tests/walks -k "not ctrl_c and not shares_need_at_most and not pytorch_is_imported")
targets=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do targets+=("$1"); shift; done
[ ${#targets[@]} -gt 0 ] || targets=(neon old-x86 avx512 plain-c)
KERNEL_TESTS+=("${@:2}")
export WAYCOUNT_EXAMPLES=${WAYCOUNT_EXAMPLES:-12}
new_environment "$scratch/env" "setuptools>=77" Cython numpy pytest hypothesis
python=$scratch/env/bin/python

# build NAME: build a fresh copy in place, with the caller's environment, and stay in it.
build() {
    copy_source "$scratch/$1"
    cd "$scratch/$1"
    [ $# = 1 ] || "${@:2}"
    "$python" setup.py --quiet build_ext --inplace >build.log 2>&1 || { cat build.log; exit 1; }
}

# expect_backends NAMES COMMAND...
expect_backends() {
    local found
    found=$(PYTHONPATH=src:${PYTHONPATH:-} "${@:2}" -c 'import waycount as wc
assert wc.pipe_routes([[0] * 40] * 40) == 10855202636760297537
assert wc.city_routes([[0] * 99] * 99) == __import__("math").comb(196, 98) % 20170805
print(*wc.backends())')
    echo "back ends: $found"
    [ "$found" = "$1" ]
}

neon() {
    need_debian qemu-user gcc-aarch64-linux-gnu
    local arm=$scratch/arm64 apt
    # Debian's arm64 packages are unpacked beside the system, through an apt state of their own.
    mkdir -p "$arm/lists/partial" "$arm/debs"
    apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State::Lists="$arm/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$arm")
    apt-get "${apt[@]}" update
    (cd "$arm/debs" && apt-get "${apt[@]}" download python3.11-minimal libpython3.11-{minimal,stdlib,dev} libc6 libgcc-s1 \
        libstdc++6 zlib1g libexpat1 libssl3 libffi8 libbz2-1.0 liblzma5 libuuid1 libcrypt1)
    for package in "$arm"/debs/*.deb; do dpkg -x "$package" "$arm"; done
    "$python" -m pip install --quiet --target "$arm/site" --python-version 3.11 --only-binary=:all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 numpy pytest hypothesis
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" _PYTHON_HOST_PLATFORM=linux-aarch64 \
        SETUPTOOLS_EXT_SUFFIX=.cpython-311-aarch64-linux-gnu.so \
        CFLAGS="-I$arm/usr/include/python3.11 -idirafter $arm/usr/include" build neon
    local emulated=(qemu-aarch64 -L "$arm" "$arm/usr/bin/python3.11")
    PYTHONPATH=$arm/site expect_backends "neon portable" "${emulated[@]}"
    PYTHONPATH=src:$arm/site "${emulated[@]}" -m pytest -q "${KERNEL_TESTS[@]}"
}

old_x86() {
    need_debian qemu-user
    build old-x86
    expect_backends "portable" qemu-x86_64 -cpu qemu64 "$python"
    expect_backends "avx2 portable" qemu-x86_64 -cpu Haswell "$python" 2>/dev/null
    expect_backends "portable" qemu-x86_64 -cpu Haswell,-xsave "$python" 2>/dev/null
    # The oldest NumPy that we support still runs on a CPU without AVX.
    "$python" -m pip install --quiet --target "$scratch/old-numpy" 'numpy==1.26.*'
    PYTHONPATH=src:$scratch/old-numpy qemu-x86_64 -cpu Nehalem "$python" -m pytest -q "${KERNEL_TESTS[@]}"
}

# QEMU has no AVX-512. SIMDe spells its intrinsics in plain C, which tests our use of them but not the compiler's.
use_simde() {
    sed -i 's|#include <immintrin.h>|#include "simde.h"|' src/waycount/_simd/avx512.h
    cp "$root/scripts/simde.h" src/waycount/_simd/
    sed -i 's/"-mavx512[a-z]*"/"-Wno-psabi"/g' setup.py
    optimise_less .
    sed -i 's/\[2 - x86_level():\]/[:1]/' src/waycount/_simd/cpu.pyx
}

avx512() {
    need_debian libsimde-dev
    CFLAGS=-mavx2 build avx512 use_simde
    expect_backends "avx512 portable" "$python"
    PYTHONPATH=src "$python" -m pytest -q "${KERNEL_TESTS[@]}"
}

# The fallbacks for compilers without 128-bit integers, and for CPUs without known vectors.
plain_c() {
    CFLAGS=-DWAYCOUNT_PLAIN_C build plain-c
    PYTHONPATH=src "$python" -m pytest -q "${KERNEL_TESTS[@]}"
}

for target in "${targets[@]}"; do
    echo "== $target"
    "${target//-/_}"
done

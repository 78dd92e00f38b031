#!/usr/bin/env bash
# Build for Windows x86-64 with clang in MSVC's place, and test under Wine.  usage: windows.sh [PYTEST ARGUMENT...]
# It needs Debian 12 on x86-64, and micromamba. WAYCOUNT_WITHOUT names packages to leave out, such as torch.
. "$(dirname "$0")/cross_common.sh"
need_debian wine wine64 clang lld
enter_source

foreign_python "$work/python" win-64
rm -f "$work/python/DLLs/_wmi.pyd"  # through it, the module 'platform' calls a function that Wine 8 lacks
site=$work/python/Lib/site-packages
echo "Z:$PWD/src" >"$site/waycount.pth"
printf '%s\n' polars ${WAYCOUNT_WITHOUT:-} >"$scratch/without.txt"  # Polars' compiled part does not load under Wine 8
# uv, unlike pip, reads the markers of dependencies for the target. So this fails if one lacks a wheel for Windows.
"$python" -m uv pip install --quiet --python "$python" --target "$site" --python-platform windows --python-version 3.12 \
    --only-binary :all: --requirements pyproject.toml --extra test --extra torch --excludes "$scratch/without.txt" dtw-python

sdk=$work/wine-headers
[ -d "$sdk" ] || (cd "$scratch" && apt-get download -qq libwine-dev && dpkg -x libwine-dev_*.deb "$sdk")
# The driver of clang-cl takes MSVC's own flags. It defines _MSC_VER and not __GNUC__, and we hide its 128-bit integers.
ln -sf "$(clang -print-prog-name=clang)" "$work/clang-cl"  # the one on the PATH may be ccache in disguise
export CCACHE_COMPILERTYPE=clang-cl  # or ccache would follow the link, and take it for plain clang
compiler=($(command -v ccache || true) "$work/clang-cl" --target=x86_64-pc-windows-msvc -fms-compatibility-version=19.33
    /MD /GS- /X -U__SIZEOF_INT128__ -D_UCRT -Iscripts/msvc "-I$(clang -print-resource-dir)/include")
for folder in "$sdk"/usr/include/wine/wine/{msvcrt,windows} "$work/python/include"; do compiler+=("-imsvc$folder"); done
libraries=("$work/python/libs/python312.lib" "$sdk"/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/lib{ucrtbase,kernel32,ntdll}.a)
"$python" scripts/cross_build.py win-amd64 --linker "lld-link /dll /noentry /nodefaultlib ${libraries[*]@Q}" \
    --compiler "${compiler[@]}"

export WINEPREFIX=$work/wine WINEPATH=Z:$work/python/Library/bin WINEDEBUG=-all LANG=C.UTF-8
# NumPy needs Microsoft's C library, which lies beside python.exe. The rest keeps Wine from opening dialogs.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe='
export KMP_AFFINITY=disabled  # or PyTorch's OpenMP calls another function that Wine 8 lacks
[ -d "$WINEPREFIX" ] || { wineboot --init && wine winecfg -v win10; }
export WAYCOUNT_EXAMPLES=${WAYCOUNT_EXAMPLES:-12} PYTHONWARNDEFAULTENCODING=1 PYTHONPATH=
# Python can't start under Wine unless its standard streams are pipes or devices.
wine "$work/python/python.exe" -m pytest -q "$@" </dev/null 2>&1 | cat

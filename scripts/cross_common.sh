# Shared by windows.sh and macos.sh. They work in $WAYCOUNT_SCRATCH if it is set, and reuse what is already there.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
work=$(realpath -m "${WAYCOUNT_SCRATCH:-$scratch}")
mkdir -p "$work"
command -v micromamba >/dev/null || { echo "$0 needs micromamba, to fetch Python from conda-forge" >&2; exit 1; }
[ -d "$work/env" ] || new_environment "$work/env" "setuptools>=77" Cython uv ziglang
python=$work/env/bin/python

# foreign_python FOLDER PLATFORM [OPTION...]
foreign_python() {
    [ -d "$1" ] || micromamba create --yes --quiet --root-prefix "$work/mamba" --prefix "$1" --platform "$2" \
        --override-channels --channel conda-forge "${@:3}" python=3.12
}

# Enter a copy of the source. Only a file whose content changed gets a new date, so Cython skips the others.
enter_source() {
    need_debian rsync
    copy_source "$scratch/fresh"
    rsync --recursive --links --checksum --delete --exclude /build "$scratch/fresh/" "$work/waycount-source"
    cd "$work/waycount-source"
}

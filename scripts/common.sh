# Shared by the scripts here. Each works in a scratch folder, on a copy of the source.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# copy_source DIR: the files that git knows or would add, without anything built.
copy_source() {
    mkdir -p "$1"
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$1" -xf -
}

# optimise_less DIR: sanitisers and emulated intrinsics multiply the code, which -O3 then takes very long over.
optimise_less() {
    sed -i 's/"-O3"/"-O1"/' "$1/setup.py"
}

# new_environment DIR PACKAGE...
new_environment() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/python" -m pip install --quiet "${@:2}"
}

# need_debian PACKAGE...
need_debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" apt-get install -y -qq "$@"
}

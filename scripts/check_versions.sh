#!/usr/bin/env bash
# Run the tests on one Python, with the newest dependencies or the oldest that pyproject.toml allows.
# usage: [PYTHON=python3.14t] check_versions.sh [oldest]
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
cd "$scratch/source"
mapfile -t wanted < <("${PYTHON:-python3}" -c '
import sys, tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
for name in project["dependencies"] + project["optional-dependencies"]["all"] + ["scipy"]:
    name = name.partition(";")[0]  # the markers are for Windows
    print(name.replace(">=", "~=") + ".0" if sys.argv[1] == "oldest" and ">=" in name else name)' "${1:-}")
new_environment "$scratch/env" "$scratch/source" "${wanted[0]}" pytest hypothesis networkx
# Some have no wheels for the newest Pythons; the tests that need them then skip.
for optional in "${wanted[@]:1}"; do
    "$scratch/env/bin/python" -m pip install --quiet --only-binary=:all: "$optional" "${wanted[0]}" 2>/dev/null ||
        echo "no wheel of $optional"
done
"$scratch/env/bin/python" -c 'import sys, numpy; print("Python", sys.version, "NumPy", numpy.__version__)'
"$scratch/env/bin/python" -m pytest -q "${@:2}"

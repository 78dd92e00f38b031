#!/usr/bin/env bash
# Run the tests on one Python with one NumPy.  usage: [PYTHON=python3.14t] check_versions.sh [numpy==1.26.*]
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
new_environment "$scratch/env" "$scratch/source" "${1:-numpy}" pytest hypothesis networkx
# Some have no wheels for the newest Pythons; the tests that need them then skip.
for optional in matplotlib osmium pymetis; do
    "$scratch/env/bin/python" -m pip install --quiet --only-binary=:all: "$optional" "${1:-numpy}" 2>/dev/null ||
        echo "no wheel of $optional"
done
cd "$scratch/source"
"$scratch/env/bin/python" -c 'import sys, numpy; print("Python", sys.version, "NumPy", numpy.__version__)'
"$scratch/env/bin/python" -m pytest -q

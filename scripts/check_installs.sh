#!/usr/bin/env bash
# Install from a repaired wheel, the sdist and a git URL, each into a clean environment, and run the README's examples.
# The git URL gives what is committed.
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
new_environment "$scratch/tools" build auditwheel patchelf cibuildwheel
export PATH=$scratch/tools/bin:$PATH
for platform in linux macos windows; do
    (cd "$scratch/source" && cibuildwheel --print-build-identifiers --platform $platform | xargs)
done
python -m build --outdir "$scratch/dist" "$scratch/source" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/dist/*.whl 2>/dev/null
mkdir -p "$scratch/user/tests"
cp "$root/README.md" "$scratch/user"
cp "$root/tests/test_docs.py" "$scratch/user/tests"
cd "$scratch/user"
for source in "$scratch"/repaired/*.whl "$scratch"/dist/*.tar.gz "git+file://$root"; do
    echo "== ${source##*/}"
    rm -rf env
    new_environment env "$source" pytest
    env/bin/python -m pytest -q tests
done

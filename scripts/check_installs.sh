#!/usr/bin/env bash
# Install from a repaired wheel, the sdist and a git URL, each into a clean environment, and run the README's examples.
# Then add the extras, and run a walk on a GeoTIFF and a trip between two addresses.
# The git URL gives what is committed. First check that the extras resolve from wheels on each system that we build for.
. "$(dirname "$0")/common.sh"
copy_source "$scratch/source"
new_environment "$scratch/tools" build auditwheel patchelf cibuildwheel uv
export PATH=$scratch/tools/bin:$PATH

# check_extras BUILD: resolve the extras from wheels alone, for one of cibuildwheel's identifiers.
check_extras() {
    local version=${1%%-*} system=${1#*-} extras=all,osm,test target python
    version=3.${version#cp3}
    case $system in
        manylinux_*) target=${system#*_}-manylinux_2_28 ;;
        macosx_*) target=${system#*_}-apple-darwin ;;
        win_*) target=${system#*_}-pc-windows-msvc ;;
    esac
    target=${target/arm64/aarch64}
    python=(--python "$scratch/tools/bin/python" --python-version "$version")
    if [[ $version == *t ]]; then
        # Nor can a marker tell a free-threaded Python, which uv can only resolve for if it has one.
        uv python find "$version" >/dev/null 2>&1 || { echo "$1: not checked, as Python $version is missing"; return; }
        python=(--python "$version")
    fi
    echo "$1: $extras"
    MACOSX_DEPLOYMENT_TARGET=15.0 uv pip compile --quiet --only-binary :all: "${python[@]}" \
        --python-platform "${target/amd64/x86_64}" --extra "$extras" "$scratch/source/pyproject.toml" >/dev/null
}

for systems in linux:x86_64,aarch64 macos:x86_64,arm64 windows:AMD64,ARM64; do
    builds=$(cd "$scratch/source" && cibuildwheel --print-build-identifiers --platform "${systems%:*}" --archs "${systems#*:}")
    for build in $builds; do
        check_extras "$build"
    done
done

python -m build --outdir "$scratch/dist" "$scratch/source" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/dist/*.whl 2>/dev/null
mkdir -p "$scratch/user/tests"
cp -r "$root/README.md" "$root/docs" "$scratch/user"
cp "$root"/tests/test_{docs,file_examples}.py "$scratch/user/tests"
cd "$scratch/user"
for source in "$scratch"/repaired/*.whl "$scratch"/dist/*.tar.gz "git+file://$root"; do
    echo "== ${source##*/}"
    rm -rf env
    new_environment env "$source" pytest
    env/bin/python -m pytest -q tests/test_docs.py -k README
    env/bin/python -m pip install --quiet --no-compile "waycount[all]"  # already there, so only its extras are fetched
    env/bin/python -m pytest -q -rs tests -k 'connectivity or test_file_examples'
done

"""A file of the weighted sweep compiles with only what it names."""

import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
SWEEP = SOURCE / "waycount/_weighing/sweep"

pytest.importorskip("Cython")
pytestmark = pytest.mark.skipif(not SWEEP.exists(), reason="needs the source")


def cythonized(folder, modules):
    """Each .pxd has a scope of its own, so one run checks each of them alone."""
    user = folder / "user.pyx"
    user.write_text("".join(f"cimport {module}\n" for module in modules), encoding="utf-8")
    command = [sys.executable, "-m", "cython", "-3", "-I", SOURCE, "-I", folder, user]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_only_the_python_face_is_an_include():
    assert [path.name for path in SWEEP.glob("*.pxi")] == ["module.pxi"]
    for path in SWEEP.glob("*.px[di]"):
        lines = path.read_text("utf-8").splitlines()
        assert not [line for line in lines if line.startswith("include ") or "cimport *" in line], path.name


def test_each_part_names_all_that_it_uses(tmp_path):
    done = cythonized(tmp_path, [f"waycount._weighing.sweep.{path.stem}" for path in sorted(SWEEP.glob("*.pxd"))])
    assert done.returncode == 0, done.stderr


def test_a_part_cannot_borrow_a_name_from_one_before_it(tmp_path):
    borrower = "cdef inline long padded(long size) noexcept nogil:\n    return rounded_up(size)\n"
    (tmp_path / "borrower.pxd").write_text(borrower, encoding="utf-8")
    done = cythonized(tmp_path, ["waycount._weighing.sweep.basics", "borrower"])
    assert done.returncode != 0
    assert "rounded_up" in done.stderr

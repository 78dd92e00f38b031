"""The forms that series may take, and errors that name the series and the place."""

import inspect
import math

import numpy as np
import pytest
import reference
from support import run_python

import waycount as wc


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"x": [1, math.nan]}, ValueError, "x at time 1 is nan"),
        ({"x": [[1, 2]], "y": [[1, 2], [3, -math.inf]]}, ValueError, "y at time 1, feature 1 is -inf"),
        ({"y": []}, ValueError, "y is empty"),
        ({"x": np.zeros((3, 0))}, ValueError, "x is empty"),
        ({"x": np.ones((2, 2, 2))}, ValueError, r"x has the shape \(2, 2, 2\)"),
        ({"x": 3}, ValueError, r"x has the shape \(\)"),
        ({"x": [[1, 2], [3]]}, ValueError, "x is ragged"),
        ({"x": ["a"]}, TypeError, "x must hold real numbers"),
        ({"y": [1j]}, TypeError, "y must hold real numbers"),
        ({"y": None}, TypeError, "y must hold real numbers"),
        ({"x": np.ones((5, 2)), "y": np.ones((7, 3))}, ValueError, r"x has 2 features, and y has 3.*features\)$"),
        ({"x": np.ones((5, 2)), "y": np.ones((2, 7))}, ValueError, "the transpose of y would fit"),
        ({"x": np.ones((2, 5)), "y": np.ones((2, 7))}, ValueError, "the transpose of both would fit"),
        ({"gamma": -1}, ValueError, "gamma is -1"),
        ({"gamma": math.nan}, ValueError, "gamma is nan"),
        ({"gamma": math.inf}, ValueError, "gamma is inf"),
        ({"gamma": "1"}, TypeError, "gamma"),
        ({"metric": "manhattan"}, ValueError, "metric is 'manhattan'.*'cityblock'"),
        ({"factors": {"up": 1}}, wc.RulesError, "factors names the unknown move 'up'"),
        ({"penalties": {"up": 1}}, wc.RulesError, "penalties names the unknown move 'up'"),
        ({"factors": {"down": -1}}, ValueError, r"factors\['down'\] is -1"),
        ({"penalties": {"down": math.inf}}, ValueError, r"penalties\['down'\] is inf"),
        ({"factors": 2}, TypeError, "factors must map"),
        ({"y": [1, 2, 0], "metric": "cosine"}, ValueError, "y at time 2 is a zero vector"),
        ({"band": -1}, wc.GridError, "band is -1"),
        ({"band": [(0, 1)]}, wc.GridError, "band has the shape"),
        ({"rules": wc.FOUR_WAY}, wc.RulesError, "forward"),
        ({"rules": 0.5}, TypeError, "rules"),
        ({"subsequence": "no"}, TypeError, "subsequence"),
    ],
)
def test_a_bad_pair(arguments, error, message):
    arguments = {"x": [1, 2], "y": [1, 2, 3]} | arguments
    with pytest.raises(error, match=message):
        wc.dtw(**arguments)
    with pytest.raises(error):
        reference.dtw(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"xs": [[1], [2, math.nan]]}, r"xs\[1\] at time 1 is nan"),
        ({"ys": np.array([[1, 2, 3], [1, math.nan, 3]])}, r"ys\[1\] at time 1 is nan"),
        ({"xs": np.array([[[1, 2], [1, math.nan]]]), "ys": None}, r"xs\[0\] at time 1, feature 1 is nan"),
        ({"xs": np.array([[1], [math.nan]])}, r"xs\[1\] is empty"),
        ({"ys": [[1], []]}, r"ys\[1\] is empty"),
        ({"xs": np.ones(3)}, r"xs has the shape \(3,\)"),
        ({"xs": [np.ones((4, 2)), np.ones((2, 5))]}, r"the transpose of xs\[1\] would fit"),
        ({"ys": np.ones((2, 4, 3))}, "xs has 1 feature, and ys has 3"),
        ({"ys": [[1], [1, 0]], "metric": "cosine"}, r"ys\[1\] at time 1 is a zero vector"),
        ({"gamma": -1}, "gamma is -1"),
    ],
)
def test_bad_lists(arguments, message):
    arguments = {"xs": [[1, 2]], "ys": [[1, 2, 3]]} | arguments
    with pytest.raises(ValueError, match=message):
        wc.dtw_matrix(**arguments)
    with pytest.raises(ValueError):
        reference.dtw_matrix(**arguments)


def test_masks_are_missing_values():
    masked = np.ma.array([[1.0, 2, 9]], mask=[[0, 0, 1]])
    assert wc.dtw_matrix(masked, [[1, 3]]).tolist() == [[1]]
    with pytest.raises(ValueError, match="x at time 2 is nan or missing"):
        wc.dtw(masked[0], [1])


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "f4", ">f8", "g", object])
def test_any_type_and_layout(dtype):
    xs = np.random.default_rng(1).integers(0, 200, (2, 6, 3))
    expected, given = reference.dtw(*xs).cost, np.asfortranarray(xs[:, ::-1].astype(dtype))[:, ::-1]
    assert wc.dtw(*given).cost == wc.dtw_matrix(given)[0, 1] == wc.dtw_matrix(list(given))[1, 0] == expected


@pytest.mark.parametrize("name", ["dtw", "dtw_matrix"])
def test_the_reference_has_the_same_signature(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (wc, reference))
    assert [(each.name, each.kind, each.default) for each in ours] == [
        (each.name, each.kind, each.default) for each in theirs
    ]


def test_pytorch_is_imported_only_by_its_module():
    code = """
import sys
class Absent:
    def find_spec(self, name, *rest):
        if name == "torch":
            print("asked")
            raise ModuleNotFoundError("No module named 'torch'", name=name)
sys.meta_path.insert(0, Absent())
from waycount import *
print(dtw([1], [3]).cost)
import waycount.torch
"""
    done = run_python(code)
    assert done.stdout.split() == ["4.0", "asked"]
    assert "waycount[torch]" in done.stderr

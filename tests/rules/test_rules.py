import copy
import json
import pickle

import pytest
from hypothesis import given
from support import random_rules

import waycount as wc
from waycount import Move, Rules

RIGHT = {"right": Move((0, 1))}


@given(random_rules(forward=False))
def test_round_trips(rules):
    copies = [
        Rules.from_dict(json.loads(json.dumps(rules.to_dict()))),
        pickle.loads(pickle.dumps(rules)),
        copy.deepcopy(rules),
        eval(repr(rules)),
        Rules(pickle.loads(pickle.dumps(dict(rules.moves))), **rules._options()),
    ]
    assert all(each == rules and hash(each) == hash(rules) for each in copies)


def test_dict_leaves_out_defaults():
    assert wc.CITY.to_dict() == {"moves": {"right": {"step": [0, 1]}, "down": {"step": [1, 0]}}}
    assert wc.CITY.with_max_turns(0).to_dict()["max_turns"] == 0


def test_order_of_moves_counts_and_no_other():
    assert Rules(dict(reversed(wc.CITY.moves.items()))) != wc.CITY
    assert Move((1, 1), then=["a", "b"], clear=[(0, 1), (1, 0)]) == Move(
        [1, 1], then=("b", "a"), clear=[[1, 0], [0, 1]]
    )


def test_copies_replace_one_field():
    limited = wc.PIPE.with_max_turns(5).with_turn_gap(2).with_max_turns(7)
    assert (limited.max_turns, limited.turn_gap, limited.first, limited.moves) == (7, 2, ("right",), wc.PIPE.moves)
    assert limited.with_max_turns(None).with_turn_gap(1) == wc.PIPE


def test_immutable():
    moves = dict(RIGHT)
    rules = Rules(moves, bans={3: []})
    moves["down"] = Move((1, 0))
    assert list(rules.moves) == ["right"]
    with pytest.raises(AttributeError):
        rules.max_turns = 3
    with pytest.raises(AttributeError):
        del rules.moves["right"].step
    with pytest.raises(TypeError):
        rules.bans[4] = ()


def test_presets():
    assert list(wc.EIGHT_WAY.moves)[3:] == ["up", "down-right", "down-left", "up-left", "up-right"]
    assert set(wc.EIGHT_WAY.moves["up-right"].clear) == {(-1, 0), (0, 1)}
    assert wc.FOUR_WAY.moves["left"].then == ("down", "left", "up")


@pytest.mark.parametrize(
    ("build", "error", "text"),
    [
        (lambda: Move((0, 0)), wc.RulesError, r"step is \(0, 0\)"),
        (lambda: Move((17, 0)), wc.RulesError, "-16 to 16"),
        (lambda: Move((0.5, 1)), TypeError, "step"),
        (lambda: Move((0, 1), then="right"), TypeError, "then"),
        (lambda: Move((0, 1), clear=(0, 1)), TypeError, "clear"),
        (lambda: Move((0, 1), length=0), wc.RulesError, "length"),
        (lambda: Move((0, 1), length=float("nan")), wc.RulesError, "length"),
        (lambda: Rules({}), wc.RulesError, "1 to 1024"),
        (lambda: Rules({str(n): Move((0, 1)) for n in range(1025)}), wc.RulesError, "1025"),
        (lambda: Rules({"*": Move((0, 1))}), wc.RulesError, r"\*"),
        (lambda: Rules({"a": (0, 1)}), TypeError, "Move"),
        (lambda: Rules({"a": Move((0, 1), then=["b"])}), wc.RulesError, "move 'a'.*'b'"),
        (lambda: Rules(RIGHT, first=["up"]), wc.RulesError, "first.*'up'"),
        (lambda: Rules(RIGHT, bans={2: []}), wc.RulesError, "3 to 255"),
        (lambda: Rules(RIGHT, bans={3: [("*", "up")]}), wc.RulesError, r"bans\[3\].*'up'"),
        (lambda: Rules(RIGHT, bans={3: [("*",)]}), wc.RulesError, "pair"),
        (lambda: wc.CITY.with_max_turns(-1), wc.RulesError, "max_turns"),
        (lambda: wc.CITY.with_turn_gap(0), wc.RulesError, "turn_gap"),
        (lambda: Rules.from_dict({}), wc.RulesError, "'moves'"),
        (lambda: Rules.from_dict({"moves": {}, "maxturns": 1}), wc.RulesError, "'maxturns'"),
        (lambda: Rules.from_dict({"moves": {"a": {"step": [0, 1], "than": []}}}), wc.RulesError, "'a'.*'than'"),
        (lambda: Rules.from_dict({"moves": {"a": {"step": [0, 0]}}}), wc.RulesError, "move 'a'"),
        (lambda: Rules.from_dict({**wc.CITY.to_dict(), "bans": {"x": []}}), wc.RulesError, "'x'"),
    ],
)
def test_bad_rules(build, error, text):
    with pytest.raises(error, match=text):
        build()

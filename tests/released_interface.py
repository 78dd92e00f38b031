"""Describing the public interface, as `tests/data/*/interface.json` records it for each release."""

import argparse
import inspect

import waycount as wc
from waycount._cli.parser import _build


def _parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def public_interface():
    """Names map to their parameters, or to None if they can't be called."""
    found = {}
    for name in wc.__all__:
        value = getattr(wc, name)
        is_class = inspect.isclass(value)
        found[name] = (
            _parameters(value) if callable(value) and not (is_class and issubclass(value, Exception)) else None
        )
        if is_class and not issubclass(value, Exception):
            for member in dir(value):
                if not member.startswith("_"):
                    part = getattr(value, member)
                    found[f"{name}.{member}"] = _parameters(part) if callable(part) else None
    return found


def command_flags():
    commands = next(action for action in _build()._actions if isinstance(action, argparse._SubParsersAction))
    return {
        name: {flag: action.nargs != 0 for action in command._actions for flag in action.option_strings}
        for name, command in commands.choices.items()
    }

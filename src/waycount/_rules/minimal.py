"""Which states of an automaton have the same future."""

from collections.abc import Callable, Hashable

from waycount._rules.automaton import Automaton, Transition

MOST_WORK = 200_000  # transitions looked at; a long chain of states takes a round for each


def state_classes(automaton: Automaton, meaning: Callable[[Transition], Hashable]) -> list[int]:
    """Number the states, alike where their transitions have the same meanings, in order, and lead to like states.

    Numbers rise with each class's first state. An automaton that would take too long keeps all its states.
    """
    leaving = [[(meaning(each), each.target) for each in transitions] for transitions in automaton.leaving]
    classes = [int(state > 0 and not automaton.accepts_no_moves) for state in range(len(leaving))]
    for _ in range(2 + MOST_WORK // (1 + sum(map(len, leaving)))):
        numbers: dict[Hashable, int] = {}
        refined = [
            numbers.setdefault((number, *((sense, classes[target]) for sense, target in options)), len(numbers))
            for number, options in zip(classes, leaving)
        ]
        if refined == classes:
            return classes
        classes = refined
    return list(range(len(leaving)))

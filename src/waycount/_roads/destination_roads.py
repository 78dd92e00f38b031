"""Further states for the turn graph, which keep through traffic off destination-only roads.

A network's core is its largest strongly connected part of ordinary roads. A state's depth is the fewest changes
between ordinary and destination-only roads on the way to the core, or on the way from it. A route has three phases:

    setting out     the depth toward the core never rises; these are the given states
    arriving        the depth from the core never falls
    ending          on destination-only roads alone

It stays in each as long as it can, so it has one path. No route goes from the core by such roads back to the core,
while ordinary roads that lie behind them can be reached and left. Every trip that had a route keeps one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from waycount._base.ranges import ranges
from waycount._roads.adjacency import Arcs
from waycount._roads.arc_kernels import strong_components

Mask = NDArray[np.bool_]
UNREACHED = np.iinfo(np.int64).max


def with_phases(
    edges: Any, sources: Any, targets: Any, costs: Any, *, destination_only: Mask, tails: Any, heads: Any
) -> tuple[Any, ...]:
    """Take and return each state's edge, and the arcs' sources, targets and costs. The rest is given per edge."""
    states = len(edges)
    restricted = destination_only[edges]
    both_ways = Arcs.of(states, np.append(sources, targets), np.append(targets, sources))
    core = cores_of(sources, targets, restricted, strong_components(both_ways, both_ways, states))
    inward, outward = _depths(core, targets, sources, restricted), _depths(core, sources, targets, restricted)
    sets_out = inward[targets] <= inward[sources]
    arrives = outward[targets] >= outward[sources]
    # An ordinary road that leads only to restricted ones is no excuse, if its junction has a better one.
    may_start = _is_shallowest(inward[: len(tails)], tails, destination_only)
    may_end = _is_shallowest(outward, heads[edges], restricted)
    setting_out = _flood(np.pad(may_start, (0, states - len(tails))), sources[sets_out], targets[sets_out])
    useful = _flood(may_end, targets[arrives], sources[arrives])

    # Where each arc leads from each phase, as phase * states + state; -1 for nowhere.
    from_ending = np.where(restricted[targets], 2 * states + targets, -1)
    onward = np.where(useful[targets], states + targets, from_ending)
    from_arriving = np.where(arrives, onward, from_ending)
    from_first = np.where(setting_out[sources], np.where(sets_out, targets, states + targets), from_arriving)
    all_targets = np.concatenate([from_first, from_arriving, from_ending])
    arcs = np.flatnonzero(all_targets >= 0)
    phases, originals = np.divmod(arcs, max(len(sources), 1))
    all_sources = phases * states + sources[originals]
    all_targets = all_targets[arcs]
    used = _flood(np.arange(3 * states) < states, all_sources, all_targets)
    numbers = np.cumsum(used) - 1
    kept = used[all_sources]
    return np.tile(edges, 3)[used], numbers[all_sources[kept]], numbers[all_targets[kept]], costs[originals[kept]]


def _components(states: int, sources: Any, targets: Any) -> NDArray[np.int64]:
    return strong_components(Arcs.of(states, sources, targets), Arcs.of(states, targets, sources), states)


def cores_of(sources: Any, targets: Any, restricted: Mask, parts: NDArray[np.int64]) -> Mask:
    """One for each of the parts, which no arc joins. Among equals, that of the ordinary state with the most turns."""
    states = len(restricted)
    ordinary = ~restricted[sources] & ~restricted[targets]
    labels = _components(states, sources[ordinary], targets[ordinary])
    turns = np.bincount(np.append(sources[ordinary], targets[ordinary]), minlength=states)
    merits = np.where(restricted, 0, np.bincount(labels)[labels] * (turns.max() + 1) + turns)
    best = np.flatnonzero(_is_least(-merits, parts))
    chosen = best[np.unique(parts[best], return_index=True)[1]]
    return np.isin(labels, labels[chosen])


def _is_least(values: Any, groups: Any) -> Mask:
    least = np.full(groups.max() + 1, UNREACHED)
    np.minimum.at(least, groups, values)
    return np.asarray(values == least[groups])


def _is_shallowest(depths: Any, junctions: Any, restricted: Mask) -> Mask:
    """Whether each is restricted itself, or else as shallow as any ordinary one at its junction."""
    return restricted | _is_least(np.where(restricted, UNREACHED, depths), junctions)


def _flood(seeds: Mask, sources: Any, targets: Any) -> Mask:
    reached = seeds.copy()
    leads_out = ~seeds[targets]
    sources, targets = sources[leads_out], targets[leads_out]
    arcs = Arcs.of(len(seeds), sources, targets)
    front = np.unique(targets[seeds[sources]])
    while len(front):
        reached[front] = True
        front = _following(arcs, front)
        front = front[~reached[front]]
    return reached


def _following(arcs: Arcs, nodes: Any) -> Any:
    return np.unique(arcs.heads[ranges(arcs.firsts[nodes], arcs.firsts[nodes + 1] - arcs.firsts[nodes])])


def _depths(core: Mask, sources: Any, targets: Any, restricted: Mask) -> NDArray[np.int64]:
    depths = np.where(core, 0, UNREACHED)
    leads_out = ~core[targets]
    sources, targets = sources[leads_out], targets[leads_out]
    arcs = Arcs.of(len(core), sources, targets)
    front = np.unique(targets[core[sources]])
    depth = 0
    while len(front):
        deeper = []
        # Even depths are ordinary roads, and odd ones restricted.
        while len(front := front[depths[front] == UNREACHED]):
            is_level = restricted[front] == depth % 2
            deeper.append(front[~is_level])
            depths[front[is_level]] = depth
            front = _following(arcs, front[is_level])
        front = np.unique(np.concatenate([front, *deeper]))
        depth = depth + 1
    return depths

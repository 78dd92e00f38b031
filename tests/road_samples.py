"""Networks and OpenStreetMap files for the tests."""

import itertools
import math
import random

import numpy as np
import pytest

import waycount as wc


def random_network(seed):
    """Few junctions and few distinct times, so that parallel edges, loops, ties and overlapping bans abound."""
    draw = random.Random(seed)
    junctions = draw.sample([-5, 0, 1, 2, 3, 7, 2**40, 2**62], draw.randint(2, 8))
    edges = []
    for _ in range(draw.randint(1, 12)):
        tail, head, length = *draw.choices(junctions, k=2), draw.choice([10, 10.005, 20])
        edges.append((tail, head, length, draw.choice([0, 1, 1, 2, 3])))
        if draw.random() < 0.6:
            edges.append((head, tail, draw.choice([length, 10]), draw.choice([1, 2])))

    def walk(size):
        driven = [draw.randrange(len(edges))]
        while len(driven) < size and (exits := [i for i, edge in enumerate(edges) if edge[0] == edges[driven[-1]][1]]):
            driven.append(draw.choice(exits))
        return tuple(driven)

    banned = [ban for ban in (walk(draw.randint(2, 4)) for _ in range(draw.choice([0, 4, 25]))) if len(ban) > 1]
    turn_times = {turn: draw.choice([0, 1, 0.5]) for turn in (walk(2) for _ in range(4)) if len(turn) == 2}
    options = {"banned": banned, "turn_times": turn_times, "u_turns": draw.random() < 0.3}
    tails, heads, lengths, times = zip(*edges)
    if draw.random() < 0.3:
        options["no_through"] = draw.choices(tails + heads, k=2)
    if draw.random() < 0.3:
        times = tuple(math.inf if draw.random() < 0.2 else time for time in times)
    return [tails, heads, lengths, times], options


def random_times(edges, draw, unit=1, closed=0.15):
    return [math.inf if draw.random() < closed else unit * draw.choice([1, 1, 2, 3]) for _ in range(edges)]


def town(side, seed, unit=1):
    """The arguments for a street grid with one-way streets, bans, turn times, zones and closed edges."""
    draw, plain = random.Random(seed), grid_network(np.zeros((side, side)))
    edges = [edge for edge in zip(plain.tails.tolist(), plain.heads.tolist()) if draw.random() < 0.93]
    tails, heads = zip(*edges)

    def walk(size):
        driven = [draw.randrange(len(edges))]
        while len(driven) < size and len(exits := np.flatnonzero(np.equal(tails, heads[driven[-1]]))):
            driven.append(int(draw.choice(exits)))
        return tuple(driven)

    return [tails, heads, [10] * len(edges), random_times(len(edges), draw, unit, 0.02)], {
        "banned": [ban for ban in (walk(draw.randint(2, 4)) for _ in range(side * side // 2)) if len(ban) > 1],
        "turn_times": {turn: unit for turn in (walk(2) for _ in range(side * side)) if len(turn) == 2},
        "no_through": draw.sample(tails, side // 2),
    }


def plain_and_prepared(arrays, options):
    plain = wc.RoadNetwork(*arrays, **options)
    return [plain, wc.RoadNetwork(*arrays, **options).prepare()]


def assert_same_road_routes(found, expected):
    assert (found.count, found.time, found.cost) == (expected.count, expected.time, expected.cost)
    for name in ("distance", "mean_time", "log_count"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=1e-9, abs=1e-9), name
    np.testing.assert_allclose(found.share(), expected.share(), rtol=1e-9, atol=1e-290)
    listed = [(route.nodes.tolist(), route.edges.tolist(), route.distance, route.time) for route in expected]
    assert [(r.nodes.tolist(), r.edges.tolist(), pytest.approx(r.distance), r.time) for r in found] == listed
    if expected:
        assert found[-1].edges.tolist() == expected[-1].edges.tolist()
        assert found.central().edges.tolist() == expected.central().edges.tolist()
        assert found.sample(1, rng=1)[0].edges.tolist() in [route.edges.tolist() for route in expected]


def assert_same_flows(found, expected):
    np.testing.assert_allclose(found.load, expected.load, rtol=1e-9, atol=1e-12)
    assert found.unserved == pytest.approx(expected.unserved)


def grid_network(grid, draw=None):
    """Two-way streets between open cells, numbered row by row; of one second each, unless `draw` varies them."""
    columns, edges = len(grid[0]), []
    for row, column in itertools.product(range(len(grid)), range(columns)):
        for other_row, other_column in ((row, column + 1), (row + 1, column)):
            if (
                other_row < len(grid)
                and other_column < columns
                and not grid[row][column] + grid[other_row][other_column]
            ):
                ends = row * columns + column, other_row * columns + other_column
                edges += [(*pair, 1, draw.randint(1, 4) if draw else 1) for pair in (ends, ends[::-1])]
    return wc.RoadNetwork(*zip(*edges))


def osm_text(ways, relations=(), missing=(), node_tags=None):
    """Node 10 * r + c lies r thousandths of a degree north and c east of (50, 8), whatever its sign.

    `ways` maps ids to (nodes, tags), residential unless tagged; a relation is (tags, from, via, to),
    where `via` is a node's id or a list of ways. A tag whose value is None is left out.
    """

    def tags(given):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in given.items() if value is not None)

    def members(role, kind, refs):
        return "".join(f'<member type="{kind}" ref="{ref}" role="{role}"/>' for ref in refs)

    lines = []
    for node in sorted({node for nodes, _ in ways.values() for node in nodes} - set(missing)):
        start = f'<node id="{node}" lat="{50 + abs(node) // 10 / 1000}" lon="{8 + abs(node) % 10 / 1000}"'
        lines.append(f"{start}>{tags(node_tags[node])}</node>" if node in (node_tags or {}) else f"{start}/>")
    for way, (nodes, given) in ways.items():
        refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
        lines.append(f'<way id="{way}">{refs}{tags({"highway": "residential", **given})}</way>')
    for index, (given, from_ways, via, to_ways) in enumerate(relations, 1):
        through = members("via", "way", via) if isinstance(via, list) else members("via", "node", [via])
        body = members("from", "way", from_ways) + through + members("to", "way", to_ways)
        lines.append(f'<relation id="{index}">{body}{tags({"type": "restriction", **given})}</relation>')
    return '<?xml version="1.0"?>\n<osm version="0.6">\n' + "\n".join(lines) + "\n</osm>\n"


def import_osm(folder, *contents, profile="car", **options):
    (folder / "map.osm").write_text(osm_text(*contents, **options), "utf-8")
    return wc.RoadNetwork.from_osm(folder / "map.osm", profile=profile)


def short_cut(tags=None):
    """From 11 to 15, way 2 leads straight on through 13, and way 4 takes a detour."""
    return {1: ([11, 12], {}), 2: ([12, 13, 14], tags or {}), 3: ([14, 15], {}), 4: ([12, 42, 44, 14], {})}


def takes_short_cut(network, origin=11, destination=15):
    (route,) = network.fastest(origin, destination)
    assert round(route.distance) in (286, 953)
    return route.distance < 300


#      32    34
#       |     |
# 21 - 22 -- 24 - 25      Way 4 runs from 22 to 24, through the shape point 23.
#       |     |
#      12    14
TWO_CROSSINGS = {
    way: (nodes, {})
    for way, nodes in enumerate([[21, 22], [32, 22], [12, 22], [22, 23, 24], [24, 34], [24, 14], [24, 25]], 1)
}

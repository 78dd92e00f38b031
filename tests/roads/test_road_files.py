"""Saving and loading networks."""

import contextlib
import hashlib
import os
import random
from pathlib import Path

import pytest
from road_samples import random_network

import waycount as wc

VERSION_1 = Path(__file__).parents[1] / "data" / "0aeb9a1" / "prepared.wcnet"


def test_empty_network(tmp_path):
    wc.RoadNetwork([], [], [], []).save(tmp_path / "empty")
    assert len(wc.RoadNetwork.load(tmp_path / "empty").tails) == 0


def load_bytes(tmp_path, data):
    (tmp_path / "net").write_bytes(data)
    return wc.RoadNetwork.load(tmp_path / "net")


def test_cut_short_damaged_or_newer(tmp_path):
    data = VERSION_1.read_bytes()
    for size in range(1, len(data), 37):
        with pytest.raises(ValueError, match="cut short"):
            load_bytes(tmp_path, data[:size])
    for place in range(24, len(data), 37):
        with pytest.raises(ValueError, match="damaged"):
            load_bytes(tmp_path, data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    with pytest.raises(ValueError, match="version 2, from a newer waycount"):
        load_bytes(tmp_path, data[:8] + b"\2" + data[9:])
    with pytest.raises(ValueError, match="no saved road network"):
        load_bytes(tmp_path, b"<?xml")


def test_forged_files_never_crash(tmp_path):
    """With the checksum made good, a file either is refused or answers queries."""
    draw, opened = random.Random(1), 0
    for _ in range(1500):
        data = bytearray(VERSION_1.read_bytes()[:-32])
        data[draw.randrange(12, len(data))] = draw.choice([0, 1, 2, 9, 48, 127, 128, 255])
        with contextlib.suppress(ValueError):
            network = load_bytes(tmp_path, data + hashlib.sha256(data).digest())
            for origin, destination in zip(network.tails.tolist(), network.heads[::-1].tolist()):
                assert network.efficient_routes(origin, destination).share().min() >= 0
            opened += 1
    assert 100 < opened < 1400


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("disk full")

    arrays, options = random_network(1)
    (tmp_path / "net").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        wc.RoadNetwork(*arrays, **options).save(tmp_path / "net")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

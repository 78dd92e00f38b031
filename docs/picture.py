"""Draws the pictures of the README and the docs: python docs/picture.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import waycount as wc


def save(figure, name):
    figure.savefig(Path(__file__).with_name(name), dpi=100, bbox_inches="tight", metadata={"Software": None})


town = np.zeros((40, 80), np.uint8)
for top, left, height, width in [
    (0, 26, 7, 8),
    (13, 22, 6, 9),
    (27, 10, 9, 14),
    (8, 50, 10, 16),
    (23, 48, 5, 7),
    (35, 40, 5, 9),
]:
    town[top : top + height, left : left + width] = 1
figure = Figure((8, 4.6), layout="compressed")
wc.plot(wc.shortest(town, wc.EIGHT_WAY, start=(3, 3), goal=(36, 76)), figure.subplots())
save(figure, "routes.png")

# Offices above a corridor, and a hall with pillars below it.
plan = np.ones((45, 65), np.uint8)
for left in range(1, 64, 16):
    plan[1:15, left : left + 15] = 0
    plan[15, left + 3 : left + 6] = 0
plan[16:22, 1:-1] = plan[23:-1, 1:22] = plan[23:-1, 23:-1] = 0
plan[22, 14:17] = plan[22, 38:43] = plan[36:39, 22] = 0
for left in (32, 43, 54):
    plan[31:34, left : left + 3] = 1
exits = [(18, 0), (44, 48)]
plan[tuple(np.transpose(exits))] = 0
floor = wc.GridMap(plan, wc.EIGHT_WAY)
figure = Figure((12, 4.6), layout="compressed")
for result, ax in zip((floor.field(exits), floor.flows(plan == 0, exits, nearest=True)), figure.subplots(1, 2)):
    wc.plot(result, ax)
save(figure, "flows.png")

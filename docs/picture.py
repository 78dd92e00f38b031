"""Draws the README's picture: python docs/picture.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import waycount as wc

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
figure.savefig(Path(__file__).with_name("routes.png"), dpi=100, bbox_inches="tight", metadata={"Software": None})

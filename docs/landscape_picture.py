"""Draws the README's picture of connectivity, on made-up land: python docs/landscape_picture.py"""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import waycount as wc

SHAPE = (200, 260)
TRANSFORM = (100, 0, 0, 0, -100, 100 * SHAPE[0])
HABITATS = [(35, 85), (165, 100), (45, 228), (160, 222)]


def rough(seed, smoothness):
    """Noise with a mean of 0 and a standard deviation of 1, whose broad features are the strongest."""
    noise = np.fft.rfft2(np.random.default_rng(seed).normal(size=SHAPE))
    frequency = np.hypot(np.fft.fftfreq(SHAPE[0])[:, None], np.fft.rfftfreq(SHAPE[1]))
    values = np.fft.irfft2(noise / (frequency + 0.015) ** smoothness, SHAPE)
    return (values - values.mean()) / values.std()


def made_up_land():
    """Heights, resistances and numbered habitats. The sea, in the west, is NaN."""
    rows, columns = np.indices(SHAPE)
    hills = rough(4, 2.6)
    heights = 90 * hills + 260 * np.tanh((columns - 45) / 45)
    heights[heights < 0] = np.nan
    resistance = np.where(np.isnan(heights), np.nan, np.exp(1.3 * hills + 0.4 * rough(2, 1.5)))
    habitats = np.zeros(SHAPE, int)
    for number, (row, column) in enumerate(HABITATS, 1):
        habitats[np.hypot(rows - row, columns - column) < 6] = number
    return heights, resistance, habitats


if __name__ == "__main__":
    _, resistance, habitats = made_up_land()
    land = wc.Landscape(resistance, transform=TRANSFORM)
    woods = land.patches(habitats)
    results = {"walks between four habitats": land.walks(theta=1 / 3000).flows(woods), "current": land.circuit(woods)}
    figure = Figure((12, 4.6), layout="compressed")
    for (title, result), ax in zip(results.items(), figure.subplots(1, 2)):
        wc.plot(result, ax).set(title=title, xticks=[], yticks=[], xlabel="", ylabel="")
        ax.get_legend().set_bbox_to_anchor((0.5, 0.1))
    picture = io.BytesIO()
    figure.savefig(picture, dpi=100, bbox_inches="tight")
    # A palette makes the file far smaller.
    small = Image.open(picture).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_name("connectivity.png"), optimize=True)

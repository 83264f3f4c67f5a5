"""A crystal of 2,406 atoms melts from the outside in, beside its energy and temperature.

Heat goes in at a steady rate, so the energy climbs in a straight line. The temperature stalls
while the crystal melts, since that heat goes into breaking up the lattice.
"""

import sys
from os import getenv
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

import glcompute as glc
from glcompute import algorithms, playground

DT, STEPS_A_FRAME = 0.0125, 16
HEATED_FRAMES, FRAMES_A_CYCLE = 480, 720
HEAT = 3.0  # For each atom, in all.
INK, COLD, HOT = "#aab4c8", "#6cc3ff", "#ffa24a"


def crystal() -> algorithms.Simulation:
    """A truncated octahedron of the fcc lattice, the shape with the least surface energy."""
    sites = np.indices((21, 21, 21)).reshape(3, -1).T - 10
    inside = (sites.sum(axis=1) % 2 == 1) & (np.abs(sites).sum(axis=1) <= 15)
    positions = 0.789 * sites[inside]
    atoms = algorithms.Simulation(positions, dt=DT, temperature=0.5)
    # Random velocities would leave the crystal spinning slowly.
    spin = np.cross(positions, atoms.velocities).sum(axis=0) / (2 / 3 * np.sum(positions**2))
    atoms.velocities = atoms.velocities - np.cross(spin, positions)
    atoms.run(100)  # Half of the heat goes into stretching the bonds.
    return atoms


class Plot:
    """Matplotlib draws the axes once, and then only the curves and their readings."""

    def __init__(self, height: int) -> None:
        self.height = height
        figure = Figure((3.8, 5.4), dpi=np.clip(height, 270, 2160) / 5.4, facecolor="none")
        canvas: Any = FigureCanvasAgg(figure)
        figure.subplots_adjust(0.13, 0.13, 0.9, 0.88, hspace=0.36)
        upper, lower = figure.subplots(2, sharex=True)
        lower.set_xlim(0, HEATED_FRAMES * STEPS_A_FRAME * DT)
        lower.set_xlabel("time", color=INK)
        self.curves = []
        for axes, title, color, limits in [
            (upper, "Temperature", HOT, (0.2, 0.8)),
            (lower, "Energy per atom", COLD, (-7.0, -3.0)),
        ]:
            axes.set(ylim=limits, facecolor="none")
            axes.set_title(title, loc="left", color="white", fontsize=12)
            axes.locator_params(nbins=5)
            axes.tick_params(colors=INK, length=0, labelsize=9)
            axes.grid(axis="y", color=INK, alpha=0.16)
            axes.spines[:].set_visible(False)
            (line,) = axes.plot([], [], color=color, lw=2, marker="o", ms=5, markevery=[-1])
            line.set_clip_on(False)
            self.curves.append((line, axes.set_title("", loc="right", color=color, fontsize=12)))
        canvas.draw()
        self.canvas, self.empty = canvas, canvas.copy_from_bbox(figure.bbox)

    def picture(self, history: list[tuple[float, float, float]]) -> NDArray[np.uint8]:
        self.canvas.restore_region(self.empty)
        times, *series = np.transpose(history)
        for (line, reading), values in zip(self.curves, series, strict=True):
            line.set_data(times, values)
            reading.set_text(f"{values[-1]:.2f}".replace("-", "\N{MINUS SIGN}"))
            self.canvas.figure.draw_artist(line)
            self.canvas.figure.draw_artist(reading)
        return np.asarray(self.canvas.buffer_rgba())[::-1]


class Melt:
    def __init__(self) -> None:
        #: The time, temperature and energy per atom at each heated frame.
        self.history: list[tuple[float, float, float]] = []
        self.plot: Plot | None = None

    def __call__(self, scene: glc.Scene) -> str:
        frame = scene.frame % FRAMES_A_CYCLE
        if frame == 0:
            self.atoms = crystal()
            scene["trails"].clear()
            self.history, self.start = [], self.atoms.time
        atoms = self.atoms
        atoms.run(STEPS_A_FRAME)
        positions = atoms.positions
        scene["positions"] = positions
        if frame < HEATED_FRAMES:
            energy = atoms.total_energy / len(positions)
            self.history.append((atoms.time - self.start, atoms.temperature, energy))
            atoms.temperature += 2 / 3 * HEAT / HEATED_FRAMES
        height = scene.resolution[1]
        if self.plot is None or self.plot.height != height:
            self.plot = Plot(height)
        scene["plot"] = glc.Image(self.plot.picture(self.history))
        return "Blue atoms keep their places, and orange ones wander. Drag to turn."


def main(**options: Any) -> None:
    no_display = sys.platform == "linux" and not (getenv("DISPLAY") or getenv("WAYLAND_DISPLAY"))
    if no_display or options.get("headless"):
        options.setdefault("frames", HEATED_FRAMES)
    else:
        options.setdefault("resolution", (1240, 540))  # With room for the panel.
    melt = Melt()
    playground.play(Path(__file__).with_suffix(".comp"), before_frame=melt, **options)
    if melt.history:
        print(f"{'time':>8}{'temperature':>14}{'energy per atom':>17}")
        for time, temperature, energy in [*melt.history[:-1:60], melt.history[-1]]:
            print(f"{time:8.1f}{temperature:14.3f}{energy:17.3f}")


if __name__ == "__main__":
    main()

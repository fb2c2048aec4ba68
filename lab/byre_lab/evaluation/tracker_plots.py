"""Precision and success curves, as the second paper draws them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from byre.trackers.choice import NAMES
from byre_lab.evaluation import trackers
from byre_lab.evaluation.trackers import Run
from byre_shared.arrays import Array
from byre_shared.errors import InputError

_COLUMNS = 4


class Measure(NamedTuple):
    name: str
    steps: Array
    axis: str
    ranked_at: str


MEASURES = (
    Measure("precision", trackers.ERRORS_PX, "Centre error (px)", f"{trackers.PRECISION_PX} px"),
    Measure("success", trackers.OVERLAPS, "Overlap", f"{trackers.SUCCESS_OVERLAP}"),
)


def check_format(path: Path) -> None:
    if path.suffix.lower()[1:] not in ("", *FigureCanvasBase.get_supported_filetypes()):
        raise InputError(f"{path}: name a PNG, SVG or PDF file")


def overall(runs: Mapping[str, list[Run]], path: Path) -> None:
    figure = Figure(figsize=(12, 4.2), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), MEASURES, strict=True):
        _draw(axes, runs, measure, "All")
    _save(figure, path)


def by_challenge(runs: Mapping[str, list[Run]], measure: Measure, path: Path) -> None:
    subsets = {name: trackers.subsets(some) for name, some in runs.items()}
    challenges = list(next(iter(subsets.values())))[1:]
    columns, rows = min(len(challenges), _COLUMNS), -(-len(challenges) // _COLUMNS)
    figure = Figure(figsize=(5.4 * columns, 3.6 * rows), layout="constrained")
    for number, challenge in enumerate(challenges, 1):
        some = {name: subset[challenge] for name, subset in subsets.items()}
        _draw(figure.add_subplot(rows, columns, number), some, measure, challenge)
    _save(figure, path)


def _draw(axes: Axes, runs: Mapping[str, list[Run]], measure: Measure, title: str) -> None:
    scores: dict[str, Any] = {
        name: trackers.scores(some)[measure.name] for name, some in runs.items()
    }
    for name in sorted(runs, key=lambda name: -scores[name]):
        curve = trackers.curves(runs[name])[MEASURES.index(measure)]
        # A tracker keeps its line from one plot to the next.
        number = NAMES.index(name.lower())
        style = ("-", "--", "-.")[number % 3]
        axes.plot(measure.steps, curve, f"C{number}{style}", label=f"{name} [{scores[name]:.2f}]")
    axes.set(xlabel=measure.axis, ylabel=measure.name.capitalize(), ylim=(0, 1.02))
    axes.set(title=f"{title} ({len(next(iter(runs.values())))})", xlim=measure.steps[[0, -1]])
    axes.grid(alpha=0.3)
    axes.legend(title=f"At {measure.ranked_at}", loc="upper left", bbox_to_anchor=(1, 1))


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

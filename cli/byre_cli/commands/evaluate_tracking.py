"""`byre evaluate trackers`, `actions`, `finder` and `budgets`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from byre.networks import optional_backbone
from byre_cli.commands.options import JsonOption, WeightsOption, new_file
from byre_cli.commands.track import TRACKERS
from byre_cli.commands.train_tracking import (
    CameraOption,
    MarksArgument,
    OnlyOption,
    SceneOption,
    needed_backbone,
    scene_of,
)
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre_lab.datasets.sequences import Sequence
    from byre_mhi.tracking.finder import Finder
    from byre_shared.vision.backbone import Backbone

app = typer.Typer()

_Folder = Annotated[Path, typer.Argument(help="A sequence in OTB's or VOT's layout, or many.")]
_Trackers = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help=f"Repeatable: {TRACKERS}")
]
_Simulate = Annotated[
    int | None, typer.Option(metavar="SEED", min=0, help="First write 60 simulated clips there.")
]


def _show(rows: Iterable[dict[str, Any]], as_json: bool, leave_out: tuple[str, ...] = ()) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None)
    for row in rows:
        if as_json:
            print(json.dumps(row), flush=True)
            continue
        cells = {name: value for name, value in row.items() if name not in leave_out}
        cells |= {name: f"{a}/{b}" for name, (a, b) in row.get("by_action", {}).items()}
        for name in () if table.columns else cells:
            table.add_column(name.replace("_", " "))
        table.add_row(*(Text(str(value)) for value in cells.values()))
    if not as_json:
        Console(width=None if sys.stdout.isatty() else 160).print(table)


def _progress(sequences: list[Sequence], doing: str) -> Iterable[Sequence]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(sequences, doing, console=console, transient=True, disable=not console.is_terminal)


@app.command()
def trackers(
    folder: _Folder,
    tracker: _Trackers = None,
    each: Annotated[bool, typer.Option("--each", help="Also a row for each sequence.")] = False,
    curves: Annotated[Path | None, typer.Option(help="A PNG, SVG or PDF to draw.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets all the tables and plots.")
    ] = None,
    simulate: _Simulate = None,
    occlude: Annotated[
        int | None,
        typer.Option(
            metavar="SEED", min=0, help="Score copies with poles, look-alikes, zoom and pan."
        ),
    ] = None,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """The second paper's benchmark: precision, success, speed and actions, for each tracker."""
    from byre.trackers.choice import NAMES, tracker_named
    from byre_lab.datasets.sequences import read_sequences
    from byre_lab.evaluation import tracker_plots, trackers
    from byre_lab.evaluation.tracker_tables import Comparison
    from byre_lab.sim.action_clips import write_clips
    from byre_lab.sim.occlusions import occluded_copies

    if curves:
        new_file(curves, replace=True)
        tracker_plots.check_format(curves)
    if out:
        _make_folder(out)
    starts = {name: tracker_named(name, weights) for name in tracker or NAMES}
    if simulate is not None:
        write_clips(folder, simulate)
    sequences = read_sequences(folder)
    with TemporaryDirectory() as scratch:
        if occlude is not None:
            sequences = occluded_copies(sequences, Path(scratch), occlude)
        finder = _finder(optional_backbone(weights)) if any(s.action for s in sequences) else None
        comparison = Comparison(
            {
                name: [
                    trackers.run(sequence, start, finder) for sequence in _progress(sequences, name)
                ]
                for name, start in starts.items()
            }
        )
    if as_json:
        _show(comparison.records(each), as_json)
    else:
        for table in comparison.tables(each):
            print(f"\n{table.title}")
            _show(table.rows, as_json)
    if curves:
        tracker_plots.overall(comparison.runs, curves)
    if out:
        comparison.write(out)


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    new_file(path / "overall.csv", replace=True)


def _finder(backbone: Backbone | None) -> Finder | None:
    from byre_mhi.tracking.finder import Finder
    from byre_mhi.tracking.finder_model import FinderModel

    return Finder(backbone, FinderModel.load(None)) if backbone else None


@app.command()
def actions(
    folder: _Folder,
    tracker: _Trackers = None,
    simulate: _Simulate = None,
    fit: Annotated[
        bool, typer.Option("--fit", help="Fit thresholds on a fifth, and score on the rest.")
    ] = False,
    live: Annotated[bool, typer.Option(help="Also at the live rate, with no box given.")] = True,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Action accuracy on clips of one action each, by the published rules and the barn's."""
    from byre.trackers.choice import tracker_named
    from byre_lab.datasets.sequences import read_sequences
    from byre_lab.evaluation import actions as scoring
    from byre_lab.evaluation import trackers
    from byre_lab.sim.action_clips import write_clips
    from byre_shared.config.tracking import BarnRules, PublishedRules

    starts = {name: tracker_named(name, weights) for name in tracker or ["steady"]}
    if simulate is not None:
        write_clips(folder, simulate)
    clips = [sequence for sequence in read_sequences(folder) if sequence.action]
    fitting, clips = scoring.split(clips) if fit else ([], clips)
    if not clips:
        raise InputError(f"{folder}: too few clips have a `sequence` file with action=NAME in it")
    backbone = optional_backbone(weights)
    finder = _finder(backbone)
    true_runs = [scoring.truth(clip, finder) for clip in fitting]
    published = scoring.fit(PublishedRules(), true_runs, scoring.by_published)
    barn = scoring.fit(BarnRules(), true_runs, scoring.by_barn_rules)

    by_boxes = {"true": [scoring.truth(clip, finder) for clip in clips]}
    for name, start in starts.items():
        by_boxes[name] = [trackers.run(clip, start, finder) for clip in _progress(clips, name)]
    answers = {}
    for name, runs in by_boxes.items():
        answers[name, "published"] = [scoring.by_published(run, published) for run in runs]
        answers[name, "barn"] = [scoring.by_barn_rules(run, barn) for run in runs]
    if live:
        answers["live", "barn"] = [
            scoring.live(c, backbone, barn) for c in _progress(clips, "live")
        ]
    used = {"published": published.model_dump(), "barn": barn.model_dump()}
    rows = (
        {"boxes": boxes, "rules": rules}
        | scoring.accuracy(list(zip(clips, given, strict=True)))
        | {"thresholds": used[rules]}
        for (boxes, rules), given in answers.items()
    )
    _show(rows, as_json, ("by_action", "wrong", "thresholds"))
    if fit and not as_json:
        print(f"Published rules, fitted: {json.dumps(used['published'])}")
        print(f"For a camera in byre.yaml: tracking: {json.dumps({'rules': used['barn']})}")


@app.command()
def finder(
    marks: MarksArgument,
    model: Annotated[Path | None, typer.Option(help="From byre train finder.")] = None,
    cow_px: Annotated[
        float | None, typer.Option(min=2, help="A usual cow's length in these pictures.")
    ] = None,
    only: OnlyOption = "*",
    without: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Such as the pictures fitted on.")
    ] = None,
    config: SceneOption = None,
    camera: CameraOption = None,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """The cow finder's recall and precision, for each group of pictures with like names."""
    from byre_lab.datasets.points import opened
    from byre_lab.evaluation.finder_scores import score_finder
    from byre_mhi.tracking.finder import Finder
    from byre_mhi.tracking.finder_model import FinderModel

    probe, scene = FinderModel.load(model), scene_of(config, camera)
    with opened(marks, only, without) as stills:
        _show(score_finder(stills, Finder(needed_backbone(weights), probe), cow_px, scene), as_json)


@app.command()
def budgets(
    view: Literal["overhead", "oblique"] = "overhead",
    minutes: Annotated[float, typer.Option(min=0.5, max=240)] = 60,
    cows: Annotated[int, typer.Option(min=1, max=60)] = 12,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Lying time and distance walked in a simulated barn. An hour takes about five minutes."""
    from byre_lab.evaluation.budgets import check_budgets, ordinary_day

    needed_backbone(weights)
    measures = check_budgets(ordinary_day(seed, view, 60 * minutes, cows), weights)
    _show(({"measure": name} | values for name, values in measures.items()), as_json)

"""`byre track`: one cow, from a box in the first frame."""

import json
import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import byre
from byre_cli.commands.options import JsonOption, WeightsOption
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre import Position, Track

app = typer.Typer()

TRACKERS = "steady, bacf, kcf, csk, ct, dft, rpt, or, on DINOv2's features, siamese or crest."


@app.command()
def track(
    source: Annotated[Path, typer.Argument(help="A video, or a folder of frames.")],
    box: Annotated[str, typer.Option(metavar="X,Y,W,H", help="Her box in the first frame.")],
    tracker: Annotated[str, typer.Option(metavar="NAME", help=TRACKERS)] = "steady",
    rules: Annotated[
        Literal["barn", "published"],
        typer.Option(help="The published rules give one action for the whole clip."),
    ] = "barn",
    view: Annotated[Literal["oblique", "overhead"], typer.Option()] = "oblique",
    fps: Annotated[
        float | None, typer.Option(min=0.1, max=1000, help="Of a folder.", show_default="30")
    ] = None,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow one cow, and tell standing, walking, running, jumping, lying down and getting up."""
    found = byre.track(
        source,
        _box_xywh(box),
        tracker=tracker,
        rules=rules,
        view=view,
        fps=fps,
        weights=weights,
        on_frame=_print_position if as_json else None,
    )
    if as_json:
        for row in _actions(found):
            print(json.dumps(row))
    else:
        _print_summary(found)


def _box_xywh(text: str) -> list[float]:
    parts = re.split(r"[,;\s]+", text.strip(" ()[]"))
    if len(parts) != 4 or not all(re.fullmatch(r"-?\d{1,6}(\.\d*)?", part) for part in parts):
        raise InputError(f"--box {text[:60]}: give X,Y,W,H in pixels, such as 112,50,76,78")
    return [float(part) for part in parts]


def _print_position(position: Position) -> None:
    corners = position.box_xyxy and [round(side, 1) for side in position.box_xyxy]
    line = {"frame": position.frame, "t_s": round(position.t_s, 3), "box_xyxy": corners}
    print(json.dumps(line | {"lost": corners is None}))


def _actions(found: Track) -> list[dict[str, Any]]:
    if found.action:
        start_s, end_s = found.positions[0].t_s, round(found.positions[-1].t_s, 2)
        return [{"action": found.action, "start_s": start_s, "end_s": end_s}]
    fields = ("id", "barn", "camera", "pen", "action", "confidence", "box_xyxy", "model")
    return [
        {name: getattr(event, name) for name in fields}
        | {"start_s": round(event.start_s, 2), "end_s": round(event.end_s, 2)}
        for event in found.events
    ]


def _print_summary(found: Track) -> None:
    rows = _actions(found)
    lines = [(row["start_s"], row["end_s"], row["action"].replace("_", " ")) for row in rows]
    for lost, group in groupby(found.positions, lambda position: position.box_xyxy is None):
        times_s = [position.t_s for position in group]
        lines += [(times_s[0], times_s[-1], "lost: hidden or out of view")] * lost
    print(f"{len(found.positions)} frames" + ", and no action that the rules can tell" * (not rows))
    for start_s, end_s, what in sorted(lines):
        print(f"{start_s:7.1f} to {end_s:6.1f} s  {what}")

"""`byre analyze`: files and folders to events, with no server and no config."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_cli.commands.event_list import EventList
from byre_cli.commands.options import (
    CameraOption,
    DateOrderOption,
    FpsOption,
    FreshOption,
    JsonOption,
    MotionOnlyOption,
    StartOption,
    TimezoneOption,
    WeightsOption,
    new_file,
)
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre.analysis import Batch
    from byre_shared.messages import Event

app = typer.Typer()


@app.command()
def analyze(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Videos or folders.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a report, CSV files and clips here.")
    ] = None,
    as_json: JsonOption = False,
    motion_only: MotionOnlyOption = False,
    near_misses: Annotated[
        bool, typer.Option("--near-misses", help="Also list mounts too doubtful to alert on.")
    ] = False,
    render: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Draw the events and the motion history.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="A byre.yaml with the camera's set-up.")
    ] = None,
    camera: CameraOption = None,
    start: StartOption = None,
    timezone: TimezoneOption = None,
    date_order: DateOrderOption = None,
    model: Annotated[Path | None, typer.Option(help="From byre train.")] = None,
    weights: WeightsOption = None,
    fps: FpsOption = None,
    fresh: FreshOption = False,
) -> None:
    """Find mounts and other actions in video files."""
    from byre.analysis import Batch

    batch = Batch.of(
        sources,
        motion_only=motion_only,
        config=config,
        camera=camera,
        model=model,
        weights=weights,
        fps=fps,
        start=start,
        timezone=timezone,
        date_order=date_order,
        all_cores=True,
        fresh=fresh,
    )
    if render:
        _check_render(batch, render)
    with ExitStack() as stack:
        if out:
            from byre.reporting.folder import ReportFolder
            from byre.reporting.survey import Survey

            survey = stack.enter_context(Survey(batch, config, near_misses=near_misses))
            folder = ReportFolder(out)
        drawn: list[Event] = []
        with EventList(
            batch.timelines, as_json=as_json, near_misses=near_misses, only_mounts=bool(out)
        ) as listing:
            for findings in batch.run():
                listing.add(findings)
                if out:
                    survey.add(findings)
                if render:
                    drawn += (e for e in findings.events if near_misses or not e.near_miss)
        if out:
            print(folder.write(survey), file=sys.stderr)
    if render and batch.timelines:
        from byre.render import render as draw

        draw(batch.timelines[0], drawn, render)
    batch.raise_problems()


def _check_render(batch: Batch, render: Path) -> None:
    if len(batch.timelines) > 1:
        raise InputError(
            f"--render draws one video or one camera, and {len(batch.timelines)} were given"
        )
    paths = (piece.path for timeline in batch.timelines for piece in timeline.footage.pieces)
    new_file(render, replace=all(render.resolve() != path.resolve() for path in paths))

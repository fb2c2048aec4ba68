"""`byre analyze`: files and folders to events, with no server and no config."""

from pathlib import Path
from typing import Annotated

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

app = typer.Typer()


@app.command()
def analyze(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Videos or folders.")],
    as_json: JsonOption = False,
    motion_only: MotionOnlyOption = False,
    near_misses: Annotated[
        bool, typer.Option("--near-misses", help="Also list mounts too doubtful to alert on.")
    ] = False,
    render: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Draw the motion history and events.")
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
    paths = [piece.path for timeline in batch.timelines for piece in timeline.footage.pieces]
    if render:
        if len(paths) > 1:
            raise InputError(f"--render draws one video, and {len(paths)} were given")
        new_file(render, replace=all(render.resolve() != path.resolve() for path in paths))
    drawn = []
    with EventList(batch.timelines, as_json=as_json, near_misses=near_misses) as listing:
        for findings in batch.run():
            shown = listing.add(findings)
            drawn += shown if render else []
    if render and paths:
        from byre.render import render as draw

        draw(paths[0], batch.timelines[0].camera, list(drawn), render)
    batch.raise_problems()

"""`byre import`."""

import os
import sys
from typing import Annotated

import typer

from byre_cli.commands.options import (
    DateOrderOption,
    FpsOption,
    FreshOption,
    MotionOnlyOption,
    StartOption,
    TimezoneOption,
    WeightsOption,
)
from byre_cli.commands.site import ConfigOption, DataDirOption, open_site

app = typer.Typer()

#: It and its workers give way to the live cameras, which may be on the same cores.
_NICENESS = 10


@app.command("import")
def import_recordings(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Videos or folders.")],
    camera: Annotated[
        str | None, typer.Option(metavar="ID", help="The camera that filmed them.")
    ] = None,
    barn: Annotated[str | None, typer.Option(metavar="ID", help="If there are several.")] = None,
    start: StartOption = None,
    timezone: TimezoneOption = None,
    date_order: DateOrderOption = None,
    motion_only: MotionOnlyOption = False,
    weights: WeightsOption = None,
    fps: FpsOption = None,
    fresh: FreshOption = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back what was imported from these files.")
    ] = False,
    data_dir: DataDirOption = None,
    config: ConfigOption = None,
) -> None:
    """Put the mounts and heats in recordings into the web app. Nobody is alerted."""
    from byre import importing
    from byre.analysis import Batch
    from byre.timelines.cameras import stated_zone
    from byre_shared.config.load import load_config
    from byre_shared.config.starter import start_own_config

    if sys.platform != "win32":
        os.nice(_NICENESS)
    with open_site(data_dir, config, make=not undo) as site:
        if undo:
            print(importing.undo(site, sources, barn, camera))
            return
        if not site.settings.config:
            start_own_config(site.settings)
        chosen = importing.barn_for(load_config(site.settings.config_path), barn, camera)
        batch = Batch.of(
            sources,
            motion_only=motion_only,
            camera=camera,
            weights=weights,
            fps=fps,
            start=start,
            timezone=timezone or stated_zone(chosen),
            date_order=date_order,
            all_cores=True,
            fresh=fresh,
        )
        batch = importing.noted(site, importing.placed(batch, chosen, site.clock()))
        for timeline in batch.timelines:
            is_new = timeline.camera not in chosen.cameras
            aside = " It is not in the config, so its whole picture is one pen." * is_new
            print(timeline.describe() + aside, file=sys.stderr)
        if batch.timelines:
            print(importing.import_batch(site, batch).describe())
            print(f"Review them in the web app. Its data is in {site.settings.data_dir}")
    batch.raise_problems()

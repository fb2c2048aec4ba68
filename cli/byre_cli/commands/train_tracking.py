"""`byre train finder`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_cli.commands.options import WeightsOption, new_file
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre_shared.config.scene import Scene
    from byre_shared.vision.backbone import Backbone

app = typer.Typer()

MarksArgument = Annotated[
    Path, typer.Argument(help="A folder or zip of pictures, with points.csv or YOLO files.")
]
OnlyOption = Annotated[
    str, typer.Option(metavar="PATTERN", help="Only pictures named like this, such as 'day-*'.")
]
SceneOption = Annotated[
    Path | None, typer.Option(help="A byre.yaml: see the pictures as this camera's analysis does.")
]
CameraOption = Annotated[str | None, typer.Option(metavar="ID", help="Or BARN/ID.")]


def needed_backbone(weights: Path | None) -> Backbone:
    from byre_shared.vision.backbone import BackboneUnavailable, load_backbone

    try:
        return load_backbone(weights)
    except BackboneUnavailable as error:
        raise InputError(f"this needs the neural network: {error}") from None


def scene_of(config: Path | None, camera: str | None) -> Scene | None:
    if not (config or camera):
        return None
    if not config:
        raise InputError("--camera needs --config, the file that describes it")
    from byre.timelines.cameras import configured

    return configured(config, camera).camera.scene


@app.command()
def finder(
    marks: MarksArgument,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("finder.npz"),
    only: OnlyOption = "*",
    config: SceneOption = None,
    camera: CameraOption = None,
    weights: WeightsOption = None,
) -> None:
    """Fit the cow finder to one camera, from three snapshots in which every cow is marked."""
    from byre_lab.datasets.points import opened
    from byre_mhi.tracking.marked import check_count, fit_to_camera

    new_file(out)
    scene = scene_of(config, camera)
    with opened(marks, only) as stills:
        check_count(len(stills))
        snapshots = [still.marked(scene)[0] for still in stills]
    fit_to_camera(snapshots, needed_backbone(weights)).save(out)
    cows = sum(len(snapshot.points) for snapshot in snapshots)
    print(f"Fitted on {cows} cows in {len(snapshots)} pictures. Under the camera in byre.yaml, put")
    print(f"tracking: {{finder: {out}}}")


@app.command()
def default_finder(
    photos: Annotated[Path, typer.Argument(help="CattleSense's photographs, with YOLO files.")],
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("finder.npz"),
    barns: Annotated[int, typer.Option(min=10, max=5000)] = 700,
    weights: WeightsOption = None,
) -> None:
    """Rebuild the shipped cow finder from the simulator and photographs. Takes five minutes."""
    from byre.frame_folders import pictures_in
    from byre_lab.training.finder.fit import fit_default

    new_file(out)
    pictures_in(photos)
    fit_default(barns, photos, needed_backbone(weights)).save(out)
    print(f"Wrote {out}.")

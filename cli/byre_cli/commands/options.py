"""What several commands ask of their users."""

import os
from pathlib import Path
from typing import Annotated

import typer

from byre_shared.errors import InputError

CameraOption = Annotated[
    str | None,
    typer.Option(metavar="ID", help="The camera that filmed them. With --config, also BARN/ID."),
]
DateOrderOption = Annotated[
    str | None,
    typer.Option(metavar="dmy|mdy", help="How to read a date such as 05-01-2027 in a name."),
]
FreshOption = Annotated[
    bool, typer.Option("--fresh", help="Analyse anew what an earlier run has done.")
]
StartOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="When the first file starts: '2027-01-05 14:30:00'."),
]
TimezoneOption = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="Of the recorder's clock, such as Europe/Dublin or UTC+1."),
]
FpsOption = Annotated[
    float | None, typer.Option(min=0.1, max=240, help="Of a bare stream that states no rate.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
MotionOnlyOption = Annotated[
    bool,
    typer.Option("--motion-only", help="Leave out the pretrained networks and each cow's track."),
]
WeightsOption = Annotated[
    Path | None,
    typer.Option(envvar="BYRE_WEIGHTS", help="A folder of weights, in place of downloads."),
]


def new_file(path: Path, replace: bool = False) -> None:
    """Refuses, before the work is done, a file that can't be written or would be lost."""
    if path.is_dir() or (path.exists() and not replace):
        raise InputError(f"{path} is already there; choose another name")
    if not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"{path}: its folder is missing, or can't be written to")

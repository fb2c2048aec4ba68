"""What `byre train` and `byre evaluate` share: labelled footage as their first argument."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

if TYPE_CHECKING:
    from byre_lab.datasets.labels import LeftOut
    from byre_lab.datasets.timelines import LabelledSet

LabelsArgument = Annotated[
    Path,
    typer.Argument(help="A CSV or a BORIS export, a folder with those, or a folder per action."),
]
RecordingsOption = Annotated[
    Path | None, typer.Option(help="The folder of the videos.", show_default="that of the labels")
]
BehavioursOption = Annotated[
    Path | None,
    typer.Option(
        "--behaviours",
        "--behaviors",
        help="A CSV that says which action each of BORIS's behaviours is.",
        show_default="behaviours.csv beside the labels",
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(help="Sets up the labels' cameras.", show_default="byre.yaml beside the labels"),
]
_MOST_PLACES = 3


class EventsByDefault(TyperGroup):
    """`byre train LABELS` is short for `byre train events LABELS`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if named else ["events", *args])


def read_timelines(
    labels: Path,
    config: Path | None,
    recordings: Path | None = None,
    behaviours: Path | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
) -> LabelledSet:
    from byre_lab.datasets.label_source import LabelSource
    from byre_lab.datasets.timelines import Clock, load_timelines

    source = LabelSource(labels, recordings, behaviours)
    return load_timelines(source, config, Clock(timezone, date_order))


def left_out_in_words(left_out: list[LeftOut]) -> list[str]:
    from byre_lab.datasets.labels import by_reason

    return [
        f"{len(places)} of {what}: {why} ({'; '.join(places[:_MOST_PLACES])}"
        f"{'; and more' if len(places) > _MOST_PLACES else ''})"
        for (what, why), places in by_reason(left_out).items()
    ]


def print_notes(notes: Iterable[str], left_out: list[LeftOut]) -> None:
    for note in (*notes, *(f"left out {words}" for words in left_out_in_words(left_out))):
        print(f"byre: {note}", file=sys.stderr)

"""`byre evaluate heats`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from byre_cli.commands.labels import (
    BehavioursOption,
    ConfigOption,
    LabelsArgument,
    RecordingsOption,
    print_notes,
    read_timelines,
)
from byre_cli.commands.options import (
    DateOrderOption,
    JsonOption,
    MotionOnlyOption,
    TimezoneOption,
    WeightsOption,
)
from byre_shared.errors import InputError

app = typer.Typer()

_Ordinary = Annotated[
    Path | None,
    typer.Option(help="Labels of ordinary days, to draw false events from.", show_default="LABELS"),
]


@app.command("heats")
def evaluate_heats(
    labels: LabelsArgument,
    ordinary: _Ordinary = None,
    heats: Annotated[int, typer.Option(min=1, max=100_000, help="To simulate.")] = 2000,
    weeks: Annotated[int, typer.Option(min=1, max=520, help="With no heat, to simulate.")] = 26,
    seed: int = 0,
    model: Annotated[Path | None, typer.Option(help="From byre train.")] = None,
    recordings: RecordingsOption = None,
    behaviours: BehavioursOption = None,
    config: ConfigOption = None,
    timezone: TimezoneOption = None,
    date_order: DateOrderOption = None,
    motion_only: MotionOnlyOption = False,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Heats told, false heats and false hints, on days drawn from the detector's outcomes."""
    from byre_classify.mounts.model import load_model
    from byre_lab.evaluation.evaluating import without_training
    from byre_lab.evaluation.heats import METHOD, simulate_heats
    from byre_lab.evaluation.mount_outcomes import outcomes_of
    from byre_lab.evaluation.watching import Detector

    load_model(model)  # names a mistake before the long work
    sets = [read_timelines(labels, config, recordings, behaviours, timezone, date_order)]
    if not any(each.action == "mounting" for one in sets[0].timelines for each in one.video.labels):
        raise InputError(f"{labels} has no labelled mount to draw from")
    if ordinary:
        sets.append(read_timelines(ordinary, config, timezone=timezone, date_order=date_order))
    watched = []
    for labelled in sets:
        unseen, notes = without_training(labelled, Detector(model, motion_only, weights))
        print_notes(labelled.notes + notes, labelled.left_out)
        watched.append(unseen)
    outcomes = outcomes_of(watched[0], watched[1] if ordinary else [])
    if not outcomes.mounts or not outcomes.hours:
        raise InputError("too little of the footage could be read, or is new to the model")
    figures = simulate_heats(outcomes, heats, weeks, seed)
    if as_json:
        print(json.dumps(figures | {"seed": seed, "method": METHOD}))
        return
    for name, value in figures.items():
        print(f"{name.replace('_', ' ')}: {value}")
    print(f"\n{METHOD}")
    if not ordinary:
        print("False events came from the footage of mounts. Give --ordinary for ordinary days.")

"""`byre train`."""

from pathlib import Path
from typing import Annotated

import typer

from byre_cli.commands import train_coats, train_filters, train_look, train_tracking
from byre_cli.commands.labels import (
    BehavioursOption,
    ConfigOption,
    EventsByDefault,
    LabelsArgument,
    RecordingsOption,
    print_notes,
    read_timelines,
)
from byre_cli.commands.options import (
    DateOrderOption,
    JsonOption,
    TimezoneOption,
    WeightsOption,
    new_file,
)
from byre_cli.commands.trained import BaseOption, OutOption, save_model

app = typer.Typer()
train = typer.Typer(cls=EventsByDefault, no_args_is_help=True)
app.add_typer(train, name="train", help="Fit a model on labelled footage: byre train LABELS.")
train.add_typer(train_coats.app)
train.add_typer(train_filters.app)
train.add_typer(train_look.app)
train.add_typer(train_tracking.app)


@train.command("events")
def train_events(
    labels: LabelsArgument,
    out: OutOption = Path("model.npz"),
    recordings: RecordingsOption = None,
    behaviours: BehavioursOption = None,
    config: ConfigOption = None,
    timezone: TimezoneOption = None,
    date_order: DateOrderOption = None,
    model: BaseOption = None,
    scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Don't build on the shipped SVMs.")
    ] = False,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mounting, walking, tail wagging and foot stamping. The default."""
    from byre.sources import videos_in
    from byre_classify.mounts.model import load_model
    from byre_lab.datasets.footage import load_footage
    from byre_lab.datasets.stills import holds_stills
    from byre_lab.training.models import from_scratch, taught

    if not scratch and holds_stills(labels) and not videos_in(labels):
        train_look.train_look(labels, out, model=model, weights=weights, as_json=as_json)
        return
    new_file(out)
    base = load_model(model)
    labelled = read_timelines(labels, config, recordings, behaviours, timezone, date_order)
    print_notes(labelled.notes, labelled.left_out)
    footage = load_footage(labelled.timelines, with_breaks=scratch)
    print_notes((sentence for one in footage for sentence in one.skipped), [])
    save_model(from_scratch(base, footage) if scratch else taught(base, footage), out, as_json)

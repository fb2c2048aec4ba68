"""`byre evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre.networks import optional_siglip
from byre_cli.commands import evaluate_coats, evaluate_heats, evaluate_paper, evaluate_tracking
from byre_cli.commands.labels import (
    BehavioursOption,
    ConfigOption,
    EventsByDefault,
    LabelsArgument,
    RecordingsOption,
    left_out_in_words,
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

if TYPE_CHECKING:
    from byre_lab.evaluation.evaluating import Evaluation

app = typer.Typer()
evaluate = typer.Typer(cls=EventsByDefault, no_args_is_help=True)
app.add_typer(evaluate, name="evaluate", help="Score Byre against labels: byre evaluate LABELS.")
evaluate.add_typer(evaluate_coats.app)
evaluate.add_typer(evaluate_heats.app)
evaluate.add_typer(evaluate_paper.app)
evaluate.add_typer(evaluate_tracking.app)


@evaluate.command("events")
def evaluate_events(
    labels: LabelsArgument,
    model: Annotated[Path | None, typer.Option(help="From byre train.")] = None,
    report: Annotated[Path | None, typer.Option(help="An HTML page to write.")] = None,
    recordings: RecordingsOption = None,
    behaviours: BehavioursOption = None,
    config: ConfigOption = None,
    timezone: TimezoneOption = None,
    date_order: DateOrderOption = None,
    motion_only: Annotated[
        bool, typer.Option("--motion-only", help="Leave out the pretrained networks.")
    ] = False,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Recall, precision, false alerts and heats. The default."""
    from byre_classify.mounts.model import load_model
    from byre_lab.evaluation.evaluating import evaluate
    from byre_lab.evaluation.report import write_report
    from byre_lab.evaluation.watching import Detector

    if report:
        new_file(report, replace=True)
    load_model(model)  # names a mistake before the long work
    labelled = read_timelines(labels, config, recordings, behaviours, timezone, date_order)
    motion_only = motion_only or optional_siglip(weights) is None
    evaluation = evaluate(labelled, Detector(model, motion_only, weights))
    (_print_json if as_json else _print_tables)(evaluation)
    if report:
        write_report(report, evaluation)


def _print_json(evaluation: Evaluation) -> None:
    from byre_lab.datasets.labels import by_reason

    print_notes(evaluation.notes, evaluation.left_out)
    not_scored = [
        {"what": what, "why": why, "count": len(places), "where": places}
        for (what, why), places in by_reason(evaluation.left_out).items()
    ]
    common = {"labels_not_scored": not_scored, "notes": evaluation.notes}
    for name, tally in evaluation.tallies.items():
        print(json.dumps({"set": name, "model": evaluation.model, **tally.summary(), **common}))


def _print_tables(evaluation: Evaluation) -> None:
    from rich.console import Console
    from rich.table import Table

    from byre_lab.evaluation.report import rows_of

    for name, tally in evaluation.tallies.items():
        table = Table("", "With 95% intervals", title=name.capitalize())
        for row in rows_of(tally.summary()):
            table.add_row(*row)
        Console().print(table)
    print(f"Labels not scored: {len(evaluation.left_out)}")
    for words in left_out_in_words(evaluation.left_out):
        print(f"  {words}")
    print("", *evaluation.notes, sep="\n")

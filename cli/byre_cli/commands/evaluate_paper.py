"""`byre evaluate paper`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from byre_cli.commands.labels import (
    BehavioursOption,
    ConfigOption,
    RecordingsOption,
    print_notes,
)
from byre_cli.commands.options import JsonOption
from byre_shared.errors import InputError

app = typer.Typer()

_FEATURES = {"paper": "The paper's features", "mhi_hog": "MHI-HoG", "byre": "Byre's features"}


@app.command("paper")
def evaluate_paper(
    clips: Annotated[
        Path | None,
        typer.Argument(
            help="A folder per action, a CSV of labels or a BORIS export.",
            show_default="simulated clips",
        ),
    ] = None,
    recordings: RecordingsOption = None,
    behaviours: BehavioursOption = None,
    config: ConfigOption = None,
    weizmann: Annotated[
        Path | None, typer.Option(help="Weizmann's silhouettes (.mat), in place of clips.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """The first paper's experiment: its 86 features against MHI-HoG and Byre's.

    Without CLIPS, it always prints JSON.
    """
    from byre_lab.datasets.label_source import LabelSource
    from byre_lab.datasets.timelines import load_timelines
    from byre_lab.evaluation.paper.own_clips import experiment_on
    from byre_lab.evaluation.paper.results import overview, results
    from byre_lab.evaluation.paper.stock_sets import on_simulated_clips, on_weizmann

    if clips is None:
        _print_json(on_weizmann(weizmann) if weizmann else on_simulated_clips())
        return
    if weizmann:
        raise InputError("give either CLIPS or --weizmann")
    source = LabelSource(clips, recordings, behaviours, any_actions=True)
    experiment = experiment_on(load_timelines(source, config))
    print_notes(experiment.notes if as_json else [], experiment.left_out)
    counts = overview(experiment.clips)
    found = (
        result | {"apart_by": experiment.apart_by[result["protocol"]]}
        for result in results(experiment.clips, experiment.protocols, uneven=True)
    )
    if as_json:
        _print_json([counts | {"left_out": len(experiment.left_out), "notes": experiment.notes}])
        _print_json(found)
        return
    for action, count in counts["of_each"].items():
        print(f"{action}: {count} clips, of which {counts['passed_xi'][action]} pass ξ")
    for result in found:
        _print_matrix(result)
    print("", *experiment.notes, sep="\n")


def _print_json(rows: Iterable[dict[str, Any]]) -> None:
    for row in rows:
        print(json.dumps(row))


def _print_matrix(result: dict[str, Any]) -> None:
    """The share of each row's clips that was taken for each action, which is given by number."""
    confusion, kind = result["confusion"], _FEATURES[result["features"]]
    width = max(map(len, confusion)) + 3
    print(f"\n{kind} ({result['dimensions']}), {result['protocol']}")
    numbers = "".join(f"{number:6}" for number in range(1, len(confusion) + 1))
    print(f"{'Taken for':{width}}{numbers}  Tested")
    for number, (action, said) in enumerate(confusion.items(), 1):
        tested = sum(said.values())
        shares = "".join(f"{count / tested:6.2f}" for count in said.values())
        print(f"{f'{number} {action}':{width}}{shares}{tested:8}")
    means = ", ".join(f"{name} {mean:.0%}" for name, mean in result["mean_of_actions"].items())
    print(f"{result['accuracy']:.0%} right. Mean of each action against the rest: {means}")

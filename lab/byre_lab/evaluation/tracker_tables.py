"""The second paper's tables, from each tracker's runs on the same sequences."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from byre_lab.evaluation import actions, tracker_plots, trackers
from byre_lab.evaluation.trackers import Run
from byre_notify.herd.exports import csv_text, safe_text
from byre_shared.errors import InputError

type Row = dict[str, Any]


class Table(NamedTuple):
    name: str
    title: str
    rows: list[Row]


def _cell(value: object) -> object:
    return safe_text(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class Comparison:
    runs: dict[str, list[Run]]

    def records(self, each: bool) -> Iterator[Row]:
        """One for each tracker and set of sequences, with its curves."""
        for name, runs in self.runs.items():
            alone = [(run.sequence.name, [run]) for run in runs] * each
            for subset, some in (*trackers.subsets(runs).items(), *alone):
                precision, success = (curve.round(3).tolist() for curve in trackers.curves(some))
                record = {"tracker": name, "set": subset} | trackers.scores(some)
                record |= {"precision_curve": precision, "success_curve": success}
                if some is runs and self._actions:
                    record["actions"] = self._actions[name]
                yield record

    def tables(self, each: bool) -> list[Table]:
        overall = [{"tracker": name} | trackers.scores(runs) for name, runs in self.runs.items()]
        tables = [
            Table("overall", "All sequences", overall),
            Table("precision", "Precision at 20 px, by challenge", self._by_challenge("precision")),
            Table("success", "Success at 0.5, by challenge", self._by_challenge("success")),
            Table("actions", "Actions told right", self._action_rows()),
        ]
        if each:
            tables += [
                Table(f"{score}-by-sequence", f"{title}, by sequence", self._by_sequence(score))
                for score, title in (
                    ("precision", "Precision at 20 px"),
                    ("success", "Success at 0.5"),
                    ("fps", "Frames a second"),
                )
            ]
        return [table for table in tables if table.rows]

    def write(self, folder: Path) -> None:
        listed = [
            {"sequence": s.name, "frames": len(s.files), "action": s.action or ""}
            | {"challenges": " ".join(sorted(s.attributes))}
            for s in (run.sequence for run in self._any_runs)
        ]
        for name, _, rows in (*self.tables(each=True), Table("sequences", "", listed)):
            path = folder / f"{name}.csv"
            try:
                lines = [list(map(_cell, line)) for line in (rows[0], *map(dict.values, rows))]
                path.write_text(csv_text(lines), "utf-8", newline="")
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
        tracker_plots.overall(self.runs, folder / "curves.png")
        for measure in tracker_plots.MEASURES if self._challenges else ():
            tracker_plots.by_challenge(self.runs, measure, folder / f"{measure.name}.png")

    @property
    def _any_runs(self) -> list[Run]:
        return next(iter(self.runs.values()))

    @property
    def _challenges(self) -> list[str]:
        return list(trackers.subsets(self._any_runs))[1:]

    def _by_challenge(self, score: str) -> list[Row]:
        subsets = {name: trackers.subsets(runs) for name, runs in self.runs.items()}
        return [
            {"challenge": challenge, "sequences": len(trackers.subsets(self._any_runs)[challenge])}
            | {name: trackers.scores(some[challenge])[score] for name, some in subsets.items()}
            for challenge in self._challenges
        ]

    def _by_sequence(self, score: str) -> list[Row]:
        return [
            {"sequence": run.sequence.name}
            | {name: trackers.scores([runs[number]])[score] for name, runs in self.runs.items()}
            for number, run in enumerate(self._any_runs)
        ]

    @cached_property
    def _actions(self) -> dict[str, dict[str, Row]]:
        clips = [run.sequence for run in self._any_runs if run.sequence.action]
        if not clips:
            return {}
        fitted = actions.paper_thresholds(clips)
        return {
            name: actions.by_each_rules([run for run in runs if run.sequence.action], fitted)
            for name, runs in self.runs.items()
        }

    def _action_rows(self) -> list[Row]:
        names = sorted({run.sequence.action for run in self._any_runs if run.sequence.action})
        return [
            {"tracker": tracker, "rules": rules, "clips": scores["clips"]}
            | {"right": scores["right"], "accuracy": scores["accuracy"]}
            | {name: "{} of {}".format(*scores["by_action"].get(name, (0, 0))) for name in names}
            for tracker, by_rules in self._actions.items()
            for rules, scores in by_rules.items()
        ]

"""Prints events as they are found: as a table for each camera, or as JSON."""

import json
import sys
from collections import Counter
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from byre import Event
    from byre.parts import Findings
    from byre.timelines import CameraTimeline


class EventList:
    def __init__(
        self,
        timelines: list[CameraTimeline],
        *,
        as_json: bool,
        near_misses: bool,
        only_mounts: bool,
    ) -> None:
        """With `only_mounts`, a table leaves out the other events, and only counts them."""
        self._only_mounts = only_mounts
        self._as_json, self._near_misses = as_json, near_misses
        self._timeline: CameraTimeline | None = None
        self._counts: Counter[str] = Counter()
        # Before the work, so that a wrong time zone does not cost a night of it.
        for timeline in timelines:
            if timeline.dated or len(timeline.footage.pieces) > 1:
                print(timeline.describe(), file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if not error:
            self._sum_up()

    def add(self, findings: Findings) -> None:
        if findings.timeline is not self._timeline:
            self._sum_up()
            self._timeline, self._counts = findings.timeline, Counter()
        events = [e for e in findings.events if self._near_misses or not e.near_miss]
        located = [findings.timeline.located(event) for event in events]
        if self._as_json:
            print(*(json.dumps(e.as_dict()) + "\n" for e in located), sep="", end="", flush=True)
        elif listed := [e for e in located if e.action == "mounting" or not self._only_mounts]:
            self._print_table(findings.timeline, listed)
            self._counts["listed"] += len(listed)
        mounts = sum(event.action == "mounting" and not event.near_miss for event in events)
        hidden = len(findings.events) - len(events)
        self._counts.update(mounts=mounts, others=len(events) - mounts, hidden=hidden)

    def _print_table(self, timeline: CameraTimeline, events: list[Event]) -> None:
        from rich.console import Console

        console = Console(soft_wrap=True, highlight=False, markup=False, emoji=False)
        is_joined = len(timeline.footage.pieces) > 1

        def row(*cells: str, when: str, file: str, bold: bool) -> None:
            start, end, action, score, pen, box = cells
            text = f"{start:>7}  {end:>7}  {action:<20}  {score:<5}  {pen:<12}  {box:<19}"
            text = f"{when:<25}  " * timeline.dated + text + f"  {file}" * is_joined
            console.print(text.rstrip(), style="bold" if bold else None)

        if not self._counts["listed"]:
            row("From", "To", "Action", "Score", "Pen", "Box", when="Time", file="File", bold=True)
        for event in events:
            action = "near miss" if event.near_miss else event.action.replace("_", " ")
            action += {True: ", stood", False: ", walked off", None: ""}[event.stood]
            row(
                _minutes(event.start_s),
                _minutes(event.end_s),
                action,
                f"{event.confidence:.2f}",
                event.pen,
                ",".join(str(round(edge)) for edge in event.box_xyxy),
                when=event.started_at.isoformat(" ", "seconds") if event.started_at else "",
                file=event.file.name,
                bold=event.action == "mounting",
            )

    def _sum_up(self) -> None:
        if self._as_json or not self._timeline:
            return
        first, *more = self._timeline.footage.pieces
        mounts, others, hidden = (self._counts[key] for key in ("mounts", "others", "hidden"))
        summary = f"{mounts} mount{'s' * (mounts != 1)}, {others} other events"
        summary += f", {hidden} more with --near-misses" * bool(hidden)
        end = "\n\n" if self._counts["listed"] else "\n"
        print(f"{self._timeline.camera.id if more else first.path}: {summary}", end=end, flush=True)


def _minutes(seconds: float) -> str:
    return f"{int(round(seconds, 1) // 60)}:{round(seconds, 1) % 60:04.1f}"

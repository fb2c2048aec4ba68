"""Long work on every core: with its progress and the time left, and quick to stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from datetime import timedelta
from itertools import accumulate
from multiprocessing import get_context, parent_process
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from byre import workers
from byre_shared.errors import InputError

#: Results come in order, so each worker may be this many items ahead of a slow one.
_AHEAD = 4
#: Where there is no terminal, as in a log, the progress is written this often.
_LINE_EVERY_S = 60.0


class Meter:
    """Shows on standard error how much of `total` is done."""

    def __init__(self, doing: str, total: float, *, shown: bool) -> None:
        self._doing, self._total, self._shown = doing, total, shown and total > 0
        self._console = Console(stderr=True)
        self._bar = Progress(
            TextColumn(doing),
            BarColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            disable=not (self._shown and self._console.is_terminal),
        )
        self._task = self._bar.add_task("", total=total)
        self._began_s = self._written_s = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def show(self, done: float) -> None:
        if not (self._shown and done):
            return
        now_s, share = time.monotonic(), min(done / self._total, 1)
        left = timedelta(seconds=round((now_s - self._began_s) * (1 - share) / share))
        words = f"{int(share * 100)}%, {left} left"
        self._bar.update(self._task, completed=done, description=words)
        if not self._console.is_terminal and now_s - self._written_s >= _LINE_EVERY_S:
            self._written_s = now_s
            print(f"{self._doing}: {words}", file=sys.stderr)


def spread[In, Out](
    work: Callable[[In], Out],
    items: Sequence[In],
    sizes: Sequence[float],
    meter: Meter,
    all_cores: bool,
) -> Generator[Out]:
    """Results come in the order of `items`. `meter` is told the sum of their `sizes`."""
    count = min(len(items), workers.CORES) if all_cores else 1
    results = _in_workers(work, items, count) if count > 1 else (work(item) for item in items)
    with closing(results):
        for result, done in zip(results, accumulate(sizes), strict=True):
            meter.show(done)
            yield result


def _in_workers[In, Out](
    work: Callable[[In], Out], items: Sequence[In], count: int
) -> Generator[Out]:
    # A forked child would inherit locks held by the progress bar's and onnxruntime's threads.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _follow_parent)
    try:
        yield from pool.map(work, items, buffersize=_AHEAD * count)
    except BrokenProcessPool:
        raise InputError(
            "a worker process was killed, perhaps for lack of memory. Run the same command "
            "again to go on from here"
        ) from None
    finally:
        pool.terminate_workers()


def _follow_parent() -> None:
    """Ctrl-C is for the parent to act on. If the parent is killed, its workers must not stay."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()

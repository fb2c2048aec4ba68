"""Long work on every core: with its progress and the time left, and quick to stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_double
from datetime import timedelta
from multiprocessing import get_context, parent_process
from multiprocessing.sharedctypes import RawValue

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from byre import workers
from byre_shared.errors import InputError

#: Results come in order, so each worker may be this many items ahead of a slow one.
_AHEAD = 4
#: How often the progress is shown: on a terminal, and anywhere else, as in a log.
_BAR_EVERY_S, _LINE_EVERY_S = 0.5, 60.0
#: The time left is given once the work has gone on for this long.
_PACE_KNOWN_S = 5.0


#: How much of the work is done, in memory that the workers share. None while no meter is shown.
#: It has no lock, since a step that is lost hardly shows.
_done: c_double | None = None


def advance(amount: float) -> None:
    """The work calls this, in whichever process it runs."""
    if _done is not None:
        _done.value += amount


class Meter:
    """Shows on standard error how much of `total` is done."""

    def __init__(self, doing: str, total: float, *, shown: bool) -> None:
        self._doing, self._total, self._shown = doing, total, shown and total > 0
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> None:
        global _done
        if self._shown:
            _done = RawValue(c_double)
            self._thread.start()

    def __exit__(self, *_: object) -> None:
        global _done
        if self._shown:
            self._ended.set()
            self._thread.join()
            _done = None

    def _show(self) -> None:
        assert _done is not None
        console, began_s = Console(stderr=True), time.monotonic()
        due_s = began_s + _LINE_EVERY_S
        with Progress(
            TextColumn(self._doing),
            BarColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            disable=not console.is_terminal,
        ) as bar:
            task = bar.add_task("", total=1)
            while not self._ended.wait(_BAR_EVERY_S):
                now_s, share = time.monotonic(), min(_done.value / self._total, 1)
                if not share:  # the workers' start-up says nothing of their pace
                    began_s = now_s
                    continue
                words = f"{int(share * 100)}%"
                if now_s - began_s >= _PACE_KNOWN_S:
                    left = timedelta(seconds=round((now_s - began_s) * (1 - share) / share))
                    words += f", {left} left"
                bar.update(task, completed=share, description=words)
                if now_s >= due_s and not console.is_terminal:
                    print(f"{self._doing}: {words}", file=sys.stderr)
                    due_s = now_s + _LINE_EVERY_S


def spread[In, Out](
    work: Callable[[In], Out], items: Sequence[In], all_cores: bool
) -> Generator[Out]:
    """Results come in the order of `items`. Closing the generator stops the work at once."""
    count = min(len(items), workers.CORES) if all_cores else 1
    return _in_workers(work, items, count) if count > 1 else (work(item) for item in items)


def _in_workers[In, Out](
    work: Callable[[In], Out], items: Sequence[In], count: int
) -> Generator[Out]:
    # A forked child would inherit locks held by the progress bar's and onnxruntime's threads.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _start_worker, (_done,))
    try:
        yield from pool.map(work, items, buffersize=_AHEAD * count)
    except BrokenProcessPool:
        raise InputError(
            "a worker process was killed, perhaps for lack of memory. Run the same command "
            "again to go on from here"
        ) from None
    finally:
        pool.terminate_workers()


def _start_worker(done: c_double | None) -> None:
    """Ctrl-C is for the parent to act on. If the parent is killed, its workers must not stay."""
    global _done
    _done = done
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()

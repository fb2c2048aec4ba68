"""What the researcher's behaviours mean in Byre's words."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from byre_lab.datasets.labels import Label, Naming, known_action, stood_in
from byre_shared.errors import InputError
from byre_shared.tables.cells import Row
from byre_shared.tables.table import as_name, read_table

FILE_NAME = "behaviours.csv"
_IGNORE, _ALL_OTHERS = "ignore", "*"
_ALIASES = {"behavior": "behaviour", "behavior_code": "behaviour", "code": "behaviour"}
_MOST_NAMED = 30


def meanings_of(
    behaviours: Iterable[str], mapping: Path | None, naming: Naming
) -> dict[str, Label | None]:
    """For each, a label with no times, or None if it is to be ignored.

    A name that nothing explains is an error: were it a mount's, Byre's alerts would count as false.
    """
    mapped = _read(mapping, naming) if mapping else {}
    meanings: dict[str, Label | None] = {}
    unknown: Counter[str] = Counter()
    for name, count in Counter(behaviours).items():
        # BORIS tells `m` from `M`, so another spelling stands in only if there is no doubt.
        alike = [key for key in mapped if _folded(key) == _folded(name)]
        if name in mapped or len({mapped[key] for key in alike}) == 1:
            meanings[name] = mapped[name if name in mapped else alike[0]]
        elif action := known_action(name):
            meanings[name] = Label(action)
        elif _ALL_OTHERS in mapped:
            meanings[name] = mapped[_ALL_OTHERS]
        else:
            unknown[name] = count
    if unknown:
        raise InputError(_asking_for(unknown, mapping))
    return meanings


def _folded(name: str) -> str:
    return as_name(name) or name


def _read(path: Path, naming: Naming) -> dict[str, Label | None]:
    mapped: dict[str, Label | None] = {}
    for row in read_table(path, ("behaviour", "action"), ("stood",), aliases=_ALIASES):
        name, meaning = row.text("behaviour"), _meaning(row, naming)
        if name is None:
            raise row.error("the behaviour is missing")
        if mapped.setdefault(name, meaning) != meaning:
            raise row.error(f"{name} has another meaning above")
    return mapped


def _meaning(row: Row, naming: Naming) -> Label | None:
    word = row.text("action")
    if word is None:
        raise row.error(f"the action is missing: write one, or {_IGNORE}")
    if as_name(word) == _IGNORE:
        return None
    action = naming(word, f"{row.source}, line {row.line}")
    return Label(action, stood=stood_in(row) if action == "mounting" else None)


def _asking_for(unknown: Counter[str], mapping: Path | None) -> str:
    names = [f"{name[:40]!r} ({count})" for name, count in unknown.most_common(_MOST_NAMED)]
    more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
    place = mapping or f"{FILE_NAME} beside the export, or in the file given with --behaviours"
    return (
        f"these behaviours are not Byre's actions: {', '.join(names)}{more}. Say what they mean "
        f"in {place}. It has the header behaviour,action and rows such as Riding,mounting or "
        f"Feeding,{_IGNORE}. The row {_ALL_OTHERS},{_IGNORE} stands for all the rest"
    )

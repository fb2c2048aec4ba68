"""A model card's record of the videos that the model was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from byre_classify.mounts.model import Model, load_model
from byre_lab.datasets.fingerprints import fingerprints

#: The card's entry, which is too long to print.
TRAINED_ON = "trained_on"


@dataclass(frozen=True)
class TrainedOn:
    pictures: frozenset[str] = frozenset()
    #: How many of a user's videos it was trained on by a version that kept no record.
    unrecorded: int = 0

    @classmethod
    def of(cls, model: Model) -> Self:
        if record := model.card.get(TRAINED_ON):
            return cls(frozenset(record["pictures"]), record["unrecorded"])
        data = model.card.get("data", {})
        return cls(unrecorded=0 if data == load_model().card["data"] else data.get("videos", 1))

    def card_with(self, pictures: Iterable[str]) -> dict[str, Any]:
        known = sorted(self.pictures.union(pictures))
        return {TRAINED_ON: {"pictures": known, "unrecorded": self.unrecorded}}

    def has(self, path: Path) -> bool:
        return not self.pictures.isdisjoint(fingerprints(path))


def what_is_unknown(model: Model) -> list[str]:
    """Why footage that the model has seen may still be among the footage that it is scored on."""
    trained, sentences = TrainedOn.of(model), []
    if trained.unrecorded:
        sentences.append(
            "This model does not record which videos it was trained on, or records only some, so "
            "they can't be kept apart. If any are among these, its scores are too good. Train it "
            "again to have the record."
        )
    elif trained.pictures:
        sentences.append(
            "A video that the model was trained on is recognised by its pictures, unless it has "
            "been encoded anew."
        )
    else:
        sentences.append(
            "The shipped model was fitted on no real video. It does not recognise the simulator's "
            "`fitting` suite, on which it was fitted."
        )
    if "taught_look" in model.card:
        sentences.append("It was also taught stills, and can't tell if any are from these videos.")
    return sentences

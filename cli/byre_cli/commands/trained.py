"""The model file that `byre train` writes."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_shared.files import replacing

if TYPE_CHECKING:
    from byre_classify.mounts.model import Model

OutOption = Annotated[Path, typer.Option(help="The model file to write.")]
BaseOption = Annotated[
    Path | None, typer.Option(help="The model to build on.", show_default="the shipped one")
]


def save_model(model: Model, out: Path, as_json: bool) -> None:
    from byre_lab.training.provenance import TRAINED_ON

    with replacing(out) as draft:
        draft.write_bytes(model.to_bytes())
    card = {key: value for key, value in model.card.items() if key != TRAINED_ON}
    print(json.dumps({"model": model.name, **card}, indent=None if as_json else 2))
    if not as_json:
        print(f"Wrote {out}. Use it with --model, or a camera's `analysis: {{model: {out}}}`.")

"""What the sections of `byre.yaml` have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

#: An id goes into Redis keys, file names and URLs as it is.
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

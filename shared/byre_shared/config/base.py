"""What the sections of `byre.yaml` have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

#: An id goes into Redis keys, file names and URLs as it is.
ID = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Id = Annotated[str, StringConstraints(pattern=ID)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )


class WithSecrets(Section):
    """A section that is out of use while one of its secrets is missing. The others go on."""

    _missing_secret: str | None = None

    @property
    def missing_secret(self) -> str | None:
        """Which one it is. The addresses and passwords here are then mere stand-ins."""
        return self._missing_secret

    def put_out_of_use(self, why: str) -> None:
        self._missing_secret = why

"""What a stage is. The live runner and `byre analyze` drive the same objects."""

from typing import Protocol

from byre_shared.messages import Message


class Stage(Protocol):
    """One camera's state in one service: messages in, messages out, no I/O and no clock.

    A `Gap` makes a stage give up all that it holds, and is passed on last.
    """

    def process(self, message: Message) -> list[Message]: ...

    @property
    def held_since_s(self) -> float | None:
        """The `t_s` of the oldest input whose event is still to come, if any.

        The runner acknowledges only what is older, so a crash replays the rest.
        """

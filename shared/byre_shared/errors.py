"""Failures that are the user's to mend."""


class InputError(Exception):
    """Bad input. The message names the cause and holds no secret; the command exits 2 with it."""

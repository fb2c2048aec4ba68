"""The job of the `deliver` worker."""

from functools import cache

from byre_notify.delivery import drain
from byre_notify.site import Site
from byre_shared.settings import load_settings


@cache
def _site() -> Site:
    return Site(load_settings())


def deliver() -> None:
    drain(_site())

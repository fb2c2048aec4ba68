"""Who is told what, and when."""

from byre_shared.config.base import Section


class Alerts(Section):
    pass

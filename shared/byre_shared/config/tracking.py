"""The constants of the second paper, and the settings of trackers and the cow finder."""

from byre_shared.config.base import Section


class Tracking(Section):
    pass

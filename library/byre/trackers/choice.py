"""The trackers by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from byre.trackers.correlation import Bacf, Csk, Kcf
from byre.trackers.crest import Crest
from byre.trackers.ct import Ct
from byre.trackers.dft import Dft
from byre.trackers.rpt import Rpt
from byre.trackers.siamese import Siamese
from byre.trackers.steady import Steady
from byre_mhi.tracking.tracker import Tracker
from byre_shared.arrays import Array, Box
from byre_shared.errors import InputError
from byre_shared.vision.backbone import BackboneUnavailable, load_backbone

type Start = Callable[[Array, Box], Tracker]
_PLAIN: dict[str, Start] = {
    "steady": Steady,
    "bacf": Bacf,
    "kcf": Kcf,
    "csk": Csk,
    "ct": Ct,
    "dft": Dft,
    "rpt": Rpt,
}
_ON_THE_BACKBONE: dict[str, Callable[..., Tracker]] = {"siamese": Siamese, "crest": Crest}
NAMES = (*_PLAIN, *_ON_THE_BACKBONE)


def tracker_named(name: str, weights: Path | None = None) -> Start:
    """What starts that tracker from a picture and a box."""
    key = name.lower()
    if key in _PLAIN:
        return _PLAIN[key]
    if key not in _ON_THE_BACKBONE:
        raise InputError(f"there is no tracker {name!r}; choose from {', '.join(NAMES)}")
    try:
        return partial(_ON_THE_BACKBONE[key], backbone=load_backbone(weights))
    except BackboneUnavailable as error:
        raise InputError(f"the {key} tracker needs the neural network: {error}") from None

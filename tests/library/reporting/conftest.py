import pytest

from byre_lab.sim import Barn
from byre_lab.sim.suites import DEMO


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """24 s, with a mount from 3.9 s to 8.65 s and a keyframe every 2 s."""
    return Barn(DEMO).record(tmp_path_factory.mktemp("demo") / "demo.mp4").path

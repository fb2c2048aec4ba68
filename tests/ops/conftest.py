import sys

import pytest

from tests.ops.compose import Project
from tests.ops.machine import Machine


@pytest.fixture(autouse=True, scope="session")
def on_linux():
    if sys.platform != "linux":
        pytest.skip("the Kubernetes servers and a loopback address for each process need Linux")


@pytest.fixture(scope="session")
def demo_volume(tmp_path_factory):
    """The simulated video, as the demo profile makes it."""
    folder = tmp_path_factory.mktemp("demo")
    with Machine() as machine:
        Project(machine, demo=folder).start("demo-video").finish()
    return folder


@pytest.fixture
def machine(backbone):  # which leaves the network in the cache, as building the image does
    with Machine() as made:
        yield made

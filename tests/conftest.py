import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from byre_shared import problems

pytest_plugins = ["tests.servers", "tests.backbone"]

settings.register_profile("byre", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("byre")
# No test may search the machine's own network for cameras.
os.environ["BYRE_DISCOVERY_TARGET"] = "127.0.0.1:9"


#: These mostly wait on real time, so the other tests should run meanwhile.
_STARTED_FIRST = ("test_running.py", "test_up.py", "test_first_run.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in _STARTED_FIRST)
    gc.freeze()  # or each full collection goes through every library and test again


@pytest.fixture(autouse=True)
def no_standing_problems():
    """They belong to the process, which the tests share."""
    for problem in problems.standing():
        problems.clear(problem.key, barn=problem.barn)


@pytest.fixture(scope="session")
def reference():
    """The folder of real footage and schemas, which is not part of the project."""
    folder = os.environ.get("BYRE_REFERENCE")
    if not folder:
        pytest.skip("BYRE_REFERENCE does not name the folder of real footage")
    return Path(folder)

import pytest

from tests.ingest.videos import write_video


@pytest.fixture(scope="session")
def loop(tmp_path_factory):
    """34 s at 4 fps, in which no picture comes twice. An hour is no multiple of that."""
    return write_video(tmp_path_factory.mktemp("loop") / "a.mp4", 34, 4, size=(96, 64))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))

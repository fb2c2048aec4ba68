"""The folder of `--out` loses no file that Byre did not write."""

import pytest

from byre.written import OutFolder
from byre_shared.errors import InputError


def write(path, **files):
    folder = OutFolder(path, ["a.csv"])
    for name, text in files.items():
        with folder.writing(name) as draft:
            draft.write_text(text)
    return folder


def contents(path):
    return {str(f.relative_to(path)): f.read_text() for f in path.rglob("[!.]*") if f.is_file()}


def test_its_own_files_are_replaced_or_deleted_and_no_others(tmp_path):
    write(tmp_path, **{"a.csv": "1", "clips/old.mp4": "1", "clips/trimmed.mp4": "1"}).finish()
    (tmp_path / "clips/trimmed.mp4").write_text("mine")
    (tmp_path / "clips/other.mp4").write_text("mine")
    write(tmp_path, **{"a.csv": "2", "clips/crashed.mp4": "2"})
    folder = write(tmp_path, **{"a.csv": "3"})
    assert not folder.is_free("clips/other.mp4")
    folder.finish()
    assert contents(tmp_path) == {
        "a.csv": "3",
        "clips/trimmed.mp4": "mine",
        "clips/other.mp4": "mine",
    }


def test_a_file_in_the_way_is_refused_before_the_work(tmp_path):
    write(tmp_path, **{"a.csv": "1"}).finish()
    (tmp_path / "a.csv").write_text("my notes")
    with pytest.raises(InputError, match="has been changed since Byre wrote it"):
        OutFolder(tmp_path, ["a.csv"])
    with pytest.raises(InputError, match="is a file, where Byre needs a folder"):
        OutFolder(tmp_path / "a.csv", [])
    (tmp_path / ".byre-files").unlink()
    with pytest.raises(InputError, match="is not Byre's"):
        OutFolder(tmp_path, ["a.csv"])
    assert contents(tmp_path) == {"a.csv": "my notes"}

"""Changing a `byre.yaml` that a person has typed."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr
from ruamel.yaml import YAML

from byre_shared.config import Barn, layout
from byre_shared.config.document import Document
from byre_shared.config.editing import NotSaved, editing, why_read_only
from byre_shared.config.load import load_config
from byre_shared.config.rewriting import rewrite
from byre_shared.errors import InputError

HOME = Barn(id="home", timezone="Europe/Dublin")
TYPED = """\
# Our farm
barns:
- id: home   # the old byre
  cameras:
  -   &usual
      id: north
      url: rtsp://127.0.0.1/${CAMERA_PATH}
      password: 0123  # on the sticker
      scene: &both {view: oblique}

  # by the door
  -   <<: *usual
      id: south
  -   {id: east, scene: *both}
alerts: {quiet_hours: {start: 22:00, end: 6:00}}
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMERA_PATH", "hunter2")
    (tmp_path / "byre.yaml").write_text(TYPED)
    return tmp_path / "byre.yaml"


def cameras(path):
    return {camera.id: camera for _, camera in load_config(path).cameras()}


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_changed_lines_change(path, mark, newline):
    path.write_bytes((mark + TYPED.replace("\n", newline)).encode())
    path.chmod(0o640)
    with editing(path) as edit:
        edit.barn(HOME)["name"] = "Хлев 2"
        edit.camera(HOME, "south")["rotate"] = 90
        edit.camera(HOME, "west")["name"] = "Mary's ${HOME}"
    expected = TYPED.replace("id: south\n", "id: south\n      rotate: 90\n").replace(
        "*both}\n", '*both}\n  - id: west\n    name: "Mary\'s $${HOME}"\n  name: Хлев 2\n'
    )
    assert path.read_bytes().decode() == mark + expected.replace("\n", newline)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("changed", ["north", "south", "east"])
@pytest.mark.parametrize(
    "change",
    [
        lambda entry, _: entry["scene"].update(view="overhead"),
        lambda entry, _: entry.update(password=None, scene=None),
        lambda entry, _: entry.update(rotate=180),
        lambda entry, barn: barn["cameras"].remove(entry),
    ],
)
def test_a_change_reaches_no_camera_that_shares_an_anchor(path, changed, change):
    before = cameras(path)
    with editing(path) as edit:
        change(edit.camera(HOME, changed), edit.barn(HOME))
    after = cameras(path)
    assert before.pop(changed) != after.pop(changed, None)
    assert before == after
    assert "hunter2" not in path.read_text()
    assert "# by the door" in path.read_text()


_KEYS = st.sampled_from(["id", "a", "b", "c"])
_VALUES = st.recursive(
    st.sampled_from(["x", "- y", "a # b", "two\nlines\n", "null", 7, 0.5, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.data(), st.lists(_VALUES, min_size=2, max_size=3), st.sampled_from([True, False, None]))
def test_any_text_can_be_made_to_say_anything(data, parts, flow_style):
    some = st.sampled_from(parts)  # a part that is drawn twice is written as an alias
    documents = st.dictionaries(
        _KEYS, some | st.lists(some, max_size=3) | st.dictionaries(_KEYS, some), min_size=1
    )
    yaml, file = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = flow_style
    yaml.dump(data.draw(documents), file)
    text, wanted = file.getvalue(), data.draw(documents)
    new_text = rewrite(text, layout.spots_of(text), wanted)
    assert Document("byre.yaml", new_text.encode()).as_written() == layout.as_written(wanted)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("${}#: '\"\\"), min_size=1)
)
@example("${file:/etc/hostname}")
@example("$${HOME}${a${HOME}}")
@example("null")
@example("👨‍🌾\u2028\ufeff")
def test_what_is_typed_stays_text(tmp_path_factory, typed):
    path = tmp_path_factory.mktemp("config") / "byre.yaml"
    path.write_text("barns: []\n")
    with editing(path) as edit:
        edit.camera(HOME, "north")["username"] = typed
    assert cameras(path)["north"].username == typed


def test_a_secret_lies_in_a_private_file_for_as_long_as_it_is_used(path):
    folder = path.parent / "byre-secrets"
    for password in (" first ${HOME} ", "second"):
        with editing(path) as edit:
            edit.camera(HOME, "east")["password"] = SecretStr(password)
        (file,) = folder.glob("[!.]*")
        assert (file.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)
        assert cameras(path)["east"].password.get_secret_value() == password
        assert password not in path.read_text()
    with editing(path) as edit:
        edit.camera(HOME, "east")["password"] = None
    assert not list(folder.glob("[!.]*"))


def test_a_mistake_is_named_and_nothing_is_written(path):
    refusal = pytest.raises(InputError, match=r"^barns\[0\].cameras\[2\].rotate: give 0, 90")
    with refusal, editing(path) as edit:
        edit.camera(HOME, "east").update(rotate=45, password=SecretStr("new"))
    assert path.read_text() == TYPED
    assert not list(path.parent.glob("byre-secrets/[!.]*"))


def test_no_edit_is_lost_to_another(path):
    def add(number):
        with editing(path) as edit:
            edit.camera(HOME, f"c{number}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert len(cameras(path)) == 3 + 6
    with pytest.raises(NotSaved, match="same moment"), editing(path) as edit:
        edit.camera(HOME, "late")
        path.write_text(TYPED)
    assert path.read_text() == TYPED


def test_a_read_only_file_says_so(path):
    assert why_read_only(path) is None
    path.chmod(0o444)
    with pytest.raises(NotSaved, match=r"read-only.*ConfigMap"), editing(path):
        pass

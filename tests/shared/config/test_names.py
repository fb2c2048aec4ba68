import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from byre_shared.config import Barn, Camera
from byre_shared.config.names import id_for


@pytest.mark.parametrize(
    ("name", "id_"),
    [
        ("Mary's pen", "marys-pen"),
        ("Mary\u2019s pen", "marys-pen"),
        ("Seán", "sean"),
        ("Хлев 2", "khlev-2"),
        ("North", "north-3"),
        ("???", "pen"),
    ],
)
def test_an_id_resembles_its_name(name, id_):
    assert id_for(name, ["NORTH", "north-2"], "pen") == id_


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(max_size=80))
def test_any_name_gives_a_valid_and_new_id(name):
    first = id_for(name, [], "camera")
    second = id_for(name, [first.upper()], "camera")
    Barn(id="barn", cameras=[Camera(id=first), Camera(id=second)])


@pytest.mark.parametrize("name", ["", " \u200b", "a\nb", "a\x00", "a\u202eb", "x" * 81])
def test_a_name_is_one_short_line(name):
    with pytest.raises(ValidationError, match="a name"):
        Camera(id="north", name=name)


def test_watching_does_not_depend_on_names():
    def barn(name):
        pen = {"id": "p", "name": name, "polygon": [[0, 0], [1, 0], [1, 1]]}
        return Barn(id="b", name=name, cameras=[Camera(id="c", name=name, scene={"pens": [pen]})])

    assert barn("گاو\u200cداری").label == "گاو\u200cداری"
    assert barn("Хлев 2").for_watching() == barn(None)

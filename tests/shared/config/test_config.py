import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pydantic import SecretStr

from byre_shared.config import Config
from byre_shared.config.document import MAX_BYTES
from byre_shared.config.load import load_config
from byre_shared.config.sources import with_sources
from byre_shared.errors import InputError
from byre_shared.settings import load_settings

START = "barns:\n  - id: home\n    cameras:\n      - id: 1\n        url: rtsp://camera.test/a\n"
BOW_TIE = "{floor: {corners: [[0, 0], [1, 1], [1, 0], [0, 1]], size_m: [8, 4]}}"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{{f'<<: *a{n}, ' * 8}}}\n" for n in range(12)
)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "byre.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "byre.yaml")

    return load


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((word, word) for word in ("0123", "1e5", "1_000", "true", "12:30", "a#b", "pa$$word")),
        ("'#1 !'", "#1 !"),
        ("${CAMERA_PASSWORD}", "x: '${y}"),
        ("${file:secret}", "from a file "),
        ("$${literal}", "${literal}"),
    ],
)
def test_a_password_is_read_as_it_was_meant(load, tmp_path, monkeypatch, written, meant):
    monkeypatch.setenv("CAMERA_PASSWORD", "x: '${y}")
    (tmp_path / "secret").write_bytes(b"from a file \r\n")
    config = load(f"{START}        password: {written}\n")
    assert config.cameras()[0][1].password.get_secret_value() == meant
    assert "camera.test" not in repr(config)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pasword: hunter2", r"line 6: barns\[0\].cameras\[0\].pasword: .*did you mean password"),
        ("timezone: UTC", "timezone: unknown key here; check its indentation"),
        ("analysis: {fps: hunter2}", "line 6: .*analysis.fps: should be a valid number"),
        ("url: rtsp://a:hunter2@b", "line 6: .*url: given twice"),
        ("analysis_url: rstp://a:hunter2@b", "analysis_url: give a file, or an address"),
        ("rotate: ${NOT_SET}", "rotate: the variable NOT_SET is not set"),
        ("rotate: ${file:absent}", "rotate: .*absent: No such file"),
        *((f"password: {c}hunter2", "line [67]: .*quotes") for c in "#!&*@%{'"),
        ("password: hunter2: 3", "line 6: not valid YAML"),
        ("scene: {password:hunter2}", "scene: holds an unknown key"),
        ("\tusername: a", "tabs"),
        ("scene: {masks: [[[0, 0], [1, 1], [640, 0]]]}", r"masks\[0\]\[2\]\[0\]: should be less"),
        (f"scene: {BOW_TIE}", r"line 6: .*scene.floor.corners: give the four corners in order"),
        ("scene: " + "[" * 5000, "nested deeper"),
        ("scene: &a [*a]", "expand too far"),
    ],
)
def test_a_mistake_names_its_key_and_line_but_no_secret(load, line, message):
    with pytest.raises(InputError, match=message) as caught:
        load(f"{START}        {line}\n")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{START}      - id: 1\n", "cameras: the id 1 is used 2 times"),
        (f"{START}    timezone: Mars/Olympus\n", "line 6: .*timezone: no such time zone"),
        ("barns: [{id: ../up}]", r"barns\[0\].id: use letters"),
        ("barns: {id: home}", "barns: should be a list"),
        ("just words", "should hold keys and values"),
        ("version: 2", "version"),
        ("\0\1", "not text"),
        pytest.param("#" * (MAX_BYTES + 1), "larger than the limit", id="large"),
        pytest.param(BOMB, "expand too far", id="bomb"),
    ],
)
def test_a_bad_document_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(START.replace("\n", "\r\n"), encoding) == load(START)


def test_cameras_share_keys_by_merging_and_find_files_beside_the_config(load, tmp_path):
    config = load(
        "barns:\n- id: home\n  cameras:\n  - &first {id: a, url: a.mp4, username: me}\n"
        "  - {<<: *first, id: b, scene: }\n"
    )
    second = config.cameras()[1][1]
    assert (second.id, second.username) == ("b", "me")
    assert second.url.get_secret_value() == str(tmp_path / "a.mp4")


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.integers(0, len(START)), st.text(":-[]{}&*!|>'\"%@#?,$\\ \n\tab1é", max_size=6))
def test_any_typing_slip_is_read_or_refused(load, at, slip):
    try:
        assert len(load(START[:at] + slip + START[at:]).barns) <= 2
    except InputError as error:
        assert "byre.yaml" in str(error)


def test_sources_get_stable_ids_that_hold_no_password():
    sources = [
        "/videos/Night mount.mp4",
        "other/night_mount.mkv",
        "rtsp://admin:hunter2/@x@10.0.0.5:554/Streaming/Channels/102",
        "rtsp://cam.test/user=admin&password=hunter2",
        "rtsp://nvr.test/cam/realmonitor?channel=3&subtype=0",
    ]
    watched = with_sources(Config(), [SecretStr(source) for source in sources])
    ids = [camera.id for _, camera in watched.cameras()]
    assert ids == ["night-mount", "night-mount-2", "10-0-0-5-102", "cam-test", "nvr-test-3"]


def test_a_source_takes_the_settings_of_the_camera_with_its_id(load):
    config = load(f"{START}      - {{id: yard, username: me}}\n      - id: spare\n")
    watched = with_sources(config, [SecretStr("yard.mp4"), SecretStr("new.mp4")]).cameras()
    assert [(c.id, c.username) for _, c in watched] == [("1", None), ("yard", "me"), ("new", None)]


def test_a_list_of_mappings_merges_with_the_earlier_ones_first(load):
    config = load(
        "barns:\n- id: home\n  cameras:\n  - &a {id: a, username: first}\n"
        "  - &b {id: b, username: second, password: word}\n  - {<<: [*a, *b], id: c}\n"
    )
    last = config.cameras()[2][1]
    assert (last.id, last.username, last.password.get_secret_value()) == ("c", "first", "word")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MERGE_BOMB, "expand too far"),
        ("alerts: &a {<<: *a}", "expand too far"),
        ("alerts: &a {<<: [*a]}", "expand too far"),
        ("alerts: {<<: word}", "line 1: alerts.<<: merges only keys and values"),
    ],
    ids=["repeated", "itself", "itself in a list", "a word"],
)
def test_a_merge_that_cannot_end_is_refused(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("BYRE_PORT", "http")
    with pytest.raises(InputError, match="BYRE_PORT"):
        load_settings()

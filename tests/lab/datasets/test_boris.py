import csv
import io
import re
import zipfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre_lab.datasets.label_source import LabelSource
from byre_lab.datasets.labels import Label
from byre_shared.errors import InputError
from tests.ingest.videos import write_video

SOURCE = "player #1:D:/study/north/a.mp4;D:/study/north/b.mp4;D:/study/north/c.mp4"
LEAD = f"day 1,Media file(s),{SOURCE},100.0,10.000;10.000;10.000"
HEADINGS = "Observation id,Observation type,Source,Time offset (s),Media duration (s)"
AGGREGATED = f"""{HEADINGS},Time,Subject,Behavior,Behavior type,Start (s),Stop (s)
{LEAD},noon,Daisy,Ride,STATE,108.500,112.250
{LEAD},noon,No focal subject,Ride,POINT,125.000,125.000
{LEAD},noon,Bess,Chin resting,STATE,109.000,111.000
"""
EVENTS = [
    ("Daisy", "Ride", "START", "108.500"),
    ("Bess", "Chin resting", "START", "109.000"),
    ("Bess", "Chin resting", "STOP", "111.000"),
    ("Daisy", "Ride", "STOP", "112.250"),
    ("", "Ride", "POINT", "125.000"),
]
TABULAR_HEADER = f"{HEADINGS},Subject,Behavior,Behavior type,Time\n"


def tabular(events, lead=LEAD):
    return TABULAR_HEADER + "".join(f"{lead},{','.join(event)}\n" for event in events)


EARLY_TABULAR = (
    "Observation id,day 1\n\nMedia file(s)\n\n"
    + "".join(f"Player #1,D:\\study\\north\\{name}.mp4\n" for name in "abc")
    + "\nDescription,\n\nTime offset (s),100\n\nindependent variables\nvariable,value\n"
    + "".join(f"variable {number},1\n" for number in range(60))
    + "\nTime,Media file path,Total length,FPS,Subject,Behavior,Comment,Status\n"
    + "".join(f"{t},a.mp4,30.000,2.0,{cow},{name},,{status}\n" for cow, name, status, t in EVENTS)
)
EARLY_AGGREGATED = """\
Observation id,Media file,Total length,FPS,Subject,Behavior,Behavior type,Start (s),Stop (s)
day 1,c.mp4,30.000,2.0,No focal subject,Ride,POINT,25.000,25.000
day 1,a.mp4,30.000,2.0,Daisy,Ride,STATE,8.500,12.250
day 1,a.mp4,30.000,2.0,Bess,Chin resting,STATE,9.000,11.000
"""
EXPECTED = {
    "a.mp4": (Label("mounting", 8.5, 12.25), Label("chin_resting", 9, 11)),
    "b.mp4": (),
    "c.mp4": (Label("mounting", 5, 5),),
}


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def saved_with(separator, text):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows_of(text))
    return out.getvalue()


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    (folder / "north").mkdir()
    (folder / "south").mkdir()
    (folder / "south/b.mp4").touch()
    for name in "abc":
        write_video(folder / f"north/{name}.mp4", 10, 4, size=(64, 48))
    return folder


@pytest.fixture
def read(tmp_path, recordings):
    def read(text, mapping="Ride,mounting"):
        (tmp_path / "export.csv").write_text(text)
        (tmp_path / "Behaviours.csv").write_text(f"Behavior,action,stood\n{mapping}\n")
        return LabelSource(tmp_path / "export.csv", recordings).read()

    return read


def by_name(labelling):
    return {video.path.name: video.labels for video in labelling.videos}


@pytest.mark.parametrize(
    "text",
    [
        AGGREGATED,
        tabular(EVENTS),
        tabular(reversed(EVENTS)),
        EARLY_TABULAR,
        saved_with("\t", AGGREGATED),
        re.sub(r"(?<=;1\d\d)\.", ",", saved_with(";", AGGREGATED)),
        AGGREGATED.replace("108.500", "00:01:48.500"),
        AGGREGATED + AGGREGATED,
        tabular(EVENTS).replace("Chin resting", "Chin\xa0resting", 1),
    ],
    ids=["aggregated", "tabular", "reversed", "early", "tabs", "german", "clock", "twice", "nbsp"],
)
def test_every_form_of_export_gives_the_same_labels(read, recordings, text):
    labelling = read(text)
    assert by_name(labelling) == EXPECTED
    assert {(v.path.parent.name, v.observation) for v in labelling.videos} == {("north", "day 1")}
    assert (labelling.left_out, labelling.notes) == ([], [])


def test_an_early_aggregated_export_must_name_every_file(read):
    with pytest.raises(InputError, match=r"lasts 30\.0 s, but its videos here last 20\.0 s"):
        read(EARLY_AGGREGATED.replace("30.000", "", 1))
    whole = read(f"{EARLY_AGGREGATED}day 1,north/b.mp4,30.000,2.0,Bess,walking,STATE,13,14\n")
    assert by_name(whole) == EXPECTED | {"b.mp4": (Label("walking", 3, 4),)}


def write_workbook(path, sheets):
    def cell(text):
        if text.replace(".", "", 1).isdigit():
            return f'<table:table-cell office:value-type="float" office:value="{text}"/>'
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind}><text:p>{escape(text)}</text:p></table:table-cell>"

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")


def test_a_folder_may_hold_workbooks_and_both_exports_of_an_observation(tmp_path, recordings):
    sheets = {"first": tabular(EVENTS[:4]), "notes": "By,me", "second": tabular(EVENTS[4:])}
    write_workbook(tmp_path / "a.ods", {name: rows_of(text) for name, text in sheets.items()})
    (tmp_path / "behaviours.csv").write_text("behaviour,action\nride,Mount\n")
    assert by_name(LabelSource(tmp_path, recordings).read()) == EXPECTED
    (tmp_path / "b.csv").write_text(AGGREGATED)
    assert by_name(LabelSource(tmp_path, recordings).read()) == EXPECTED


def test_two_cows_states_are_paired_apart_and_a_lone_end_is_a_moment(read):
    events = [("A", "START", 101), ("B", "START", 102), ("A", "STOP", 104), ("B", "STOP", 106)]
    events += [("C", "STOP", 111), ("A", "START", 121), ("A", "START", 123), ("A", "STOP", 126)]
    labelling = read(tabular((cow, "Ride", status, str(t)) for cow, status, t in events))
    spans = [[label.span_s for label in video.labels] for video in labelling.videos]
    assert spans == [[(1, 4), (2, 6)], [(1, 1)], [(1, 1), (3, 6)]]
    assert [note.split(", ")[1][:20] for note in labelling.notes] == [
        "line 6: Ride lacks i",
        "line 7: Ride lacks i",
    ]


def test_a_mount_coded_for_both_cows_or_by_two_people_is_one(read):
    more = f"{LEAD},noon,Bess,Stands,STATE,109,113\n{LEAD},noon,Bess,Eats,STATE,101,103\n"
    more += f"{LEAD.replace('day 1', 'again')},noon,Daisy,Ride,STATE,108,112\n"
    labelling = read(AGGREGATED + more, "Ride,mounting\nStands,mounting,yes\n*,ignore")
    mount, chin = Label("mounting", 8, 13, stood=True), Label("chin_resting", 9, 11)
    assert by_name(labelling) == EXPECTED | {"a.mp4": (mount, chin)}
    assert [(one.what, one.why) for one in labelling.left_out] == [("Eats", "mapped to `ignore`")]
    assert "2 of the mounts" in labelling.notes[0]


def test_other_players_and_live_observations_are_named(read):
    two = AGGREGATED.replace("c.mp4", "c.mp4|player #2:D:/gone.mp4").replace("0,noon", "0|9,noon")
    labelling = read(f"{two}yard,Live observation,NA,0,NA,noon,Bess,Bellows,POINT,3,3\n")
    assert by_name(labelling) == EXPECTED
    assert "2 players" in labelling.notes[0]
    assert [(one.what, one.where[-6:]) for one in labelling.left_out] == [("Bellows", "line 5")]


def test_behaviours_that_differ_only_in_case_are_two(read):
    events = [("", "m", "POINT", "101"), ("", "M", "POINT", "105")]
    found = by_name(read(tabular(events), "m,mounting\nM,milking"))["a.mp4"]
    assert [label.action for label in found] == ["mounting", "milking"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (AGGREGATED.replace("Ride", "Hop"), r"not Byre's actions: 'Hop' \(2\)"),
        (AGGREGATED.replace("a.mp4", "z.mp4"), "line 2: there is no video .* --recordings"),
        (AGGREGATED.replace("north/b", "b"), "line 2: .* could be"),
        (AGGREGATED.replace("112.250", "100"), "line 2: it stops at 100 s"),
        (AGGREGATED.replace("125.000", "1767225600"), "line 3: its time is a date"),
        (AGGREGATED.replace("108.500", "NA"), "line 2: the event has no time"),
        (AGGREGATED.replace("Stop (s)", "Duration (s)").replace(",Time,", ",x,"), "neither"),
        (tabular([("", "Ride", "PAUSE", "1")]), "line 2: .*not START"),
        (EARLY_TABULAR.replace("30.000", "45"), "not be the files that were coded"),
        (AGGREGATED.replace("100.0", "", 1), "line 3: the time offset is 100 s here"),
        (TABULAR_HEADER, "no event"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_export_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [("Ride,mountng", "Did you mean"), ("Ride,", "missing"), ("Ride,fan\nRide,web", "another")],
)
def test_a_bad_mapping_is_refused(read, mapping, cause):
    with pytest.raises(InputError, match=cause):
        read(AGGREGATED, mapping)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.boris", "Export events"), ("a.pkl", "TSV"), ("a.xlsx", "workbook")]
)
def test_other_kinds_of_file_are_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=cause):
        LabelSource(tmp_path / name).read()


def test_byres_own_table_may_have_an_observation_column_and_videos_elsewhere(read):
    labelling = read("Observation id,Subject,file,action,start,end\n1,Bess,A.mp4,mount,1,2\n")
    assert by_name(labelling) == {"a.mp4": (Label("mounting", 1, 2),)}


@given(st.data())
def test_no_damage_gives_a_traceback(tmp_path_factory, recordings, data):
    text = data.draw(st.sampled_from([AGGREGATED, tabular(EVENTS)])).replace("Ride", "mount")
    at = data.draw(st.integers(0, len(text)))
    path = tmp_path_factory.mktemp("export") / "export.csv"
    path.write_text(text[:at] + data.draw(st.text('1.,;:|#-"\n\0/ ', max_size=4)) + text[at + 3 :])
    try:
        assert LabelSource(path, recordings).read().videos
    except InputError as error:
        assert str(error)


def test_the_real_exports(reference, tmp_path):
    for name, seconds in (("180s", 180), ("360s", 360)):
        write_video(tmp_path / f"video_test_25fps_{name}.mp4", seconds, 4, gop_s=60, size=(32, 32))
    (tmp_path / "names.csv").write_text("behaviour,action\ns,mounting\np,jumping\n")

    def read(name):
        return LabelSource(reference / "boris" / name, tmp_path, tmp_path / "names.csv").read()

    (only,) = read("tabular.csv").videos
    assert (len(only.labels), only.labels[0]) == (4, Label("mounting", 3.3, 7.75))
    first, second = read("aggregated.tsv").videos
    assert (len(first.labels), len(second.labels)) == (6, 12)
    assert second.labels[0].span_s == pytest.approx((227.765 - 179.96, 253.49 - 179.96))

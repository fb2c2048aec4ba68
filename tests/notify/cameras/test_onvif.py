"""Byre finds ONVIF cameras and takes their streams, whatever their habits."""

import socket
from contextlib import suppress
from datetime import timedelta

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byre_notify.cameras.onvif import channels, device, discovery, soap
from byre_notify.cameras.onvif.addresses import on_host
from byre_shared.errors import InputError
from tests.onvif import USER, OnvifCamera, Profile, probe_match
from tests.rtsp import PASSWORD

MAIN, SUB = (f"rtsp://127.0.0.1:554/cam?channel=1&subtype={n}" for n in (0, 1))
TWO = [Profile(SUB, (640, 360)), Profile(MAIN)]


def channels_of(camera, password=PASSWORD):
    return anyio.run(channels.channels_of, camera.address, USER, password)


def streams(profiles=TWO, **habits):
    with OnvifCamera(profiles, **habits) as camera:
        return channels_of(camera)


def test_a_search_lists_each_camera_once_at_the_address_that_answered(monkeypatch):
    monkeypatch.setattr(discovery, "LISTEN_S", 1)
    neighbours = (
        b"\xff not XML",
        probe_match("wsdp:Device pub:Computer", "", "http://127.0.0.1:5357/pc"),
        probe_match("dn:NetworkVideoTransmitter", "", "file:///etc/hostname"),
        probe_match("", "onvif://www.onvif.org/name/Moved", "http://127.0.0.9:1/onvif"),
    )
    with OnvifCamera(TWO, neighbours=neighbours) as camera:
        found = discovery.discover(camera.discovery_target)
    assert found == [
        ("127.0.0.1", "http://127.0.0.1:1/onvif", "Moved"),
        ("127.0.0.1", f"http://{camera.address}/onvif/device_service", "Barn Eye BE-4"),
    ]
    assert camera.requests == []


@pytest.mark.parametrize(
    "habits",
    [
        {"login": "wsse", "services": ("trt",)},
        {"login": "digest", "services": ("tr2",)},
        {"login": "open", "services": ()},
        {"clock_ahead": timedelta(days=-20 * 365)},
        {"clock_ahead": timedelta(hours=8), "calls_itself": "127.0.0.9:1"},
        {"mangle": lambda _, body: b"\r\n" + body.replace(b"&amp;s", b"&s") + b"\0"},
        {"mangle": lambda _, body: body.replace(b"source-1", "牛".encode("gbk"))},
        {
            "mangle": lambda name, body: (
                b"" if name in ("GetSystemDateAndTime", "GetServices") else body
            )
        },
        {"mangle": lambda _, body: body.replace(b"tr2:Profiles", b"tr2:Nothing")},
    ],
)
def test_the_main_and_sub_stream_are_taken_and_the_password_is_never_sent(habits):
    with OnvifCamera(TWO, **habits) as camera:
        assert channels_of(camera) == [(1, MAIN, SUB)]
    assert not [text for text in camera.requests if PASSWORD in text or "Basic" in text]


@pytest.mark.parametrize("login", ["wsse", "digest"])
def test_a_wrong_password_is_named_before_the_camera_would_lock(login):
    with OnvifCamera(TWO, login) as camera, pytest.raises(InputError, match="refused the user"):
        channels_of(camera, "wrong")
    assert 1 <= camera.failed_logins <= 2


def test_a_stream_is_on_the_host_that_was_asked_and_holds_no_login():
    profiles = [Profile("rtsp://admin:x@127.0.0.9:8554/main"), Profile("file:///x", (640, 360))]
    assert streams(profiles) == [(1, "rtsp://127.0.0.1:8554/main", None)]


@pytest.mark.parametrize(
    ("offered", "main", "sub"),
    [
        ("3840x2160:H265 1280x720:H264 640x360:H264 352x288:H264", "3840x2160", "640x360"),
        ("352x288:H264 1920x1080:H264", "1920x1080", None),
        ("2560x1440:JPEG 1920x1080:H264 640x360:JPEG 720x576:H264", "1920x1080", "720x576"),
        ("640x480:JPEG", "640x480", None),
    ],
)
def test_the_sub_stream_is_the_smallest_that_shows_enough(offered, main, sub):
    profiles = [
        Profile(f"rtsp://127.0.0.1/{size}", size.split("x"), encoding=encoding)
        for size, encoding in (each.split(":") for each in offered.split())
    ]
    assert streams(profiles) == [(1, f"rtsp://127.0.0.1/{main}", sub and f"rtsp://127.0.0.1/{sub}")]


def test_a_recorder_gives_each_channel_that_has_a_camera_by_its_own_number():
    def url(number, stream):
        return f"rtsp://127.0.0.1/Streaming/Channels/{number}0{stream}"

    profiles = [
        Profile("" if number == 3 else url(number, stream), None if number == 2 else size, number)
        for stream, size in ((1, (1920, 1080)), (2, (640, 360)))
        for number in range(1, 33)
    ]
    expected = [(n, url(n, 1), url(n, 2)) for n in (1, *range(4, 33))]
    assert streams(profiles, login="digest") == expected


@pytest.mark.parametrize(
    ("mangle", "cause"),
    [
        (lambda _, body: body[:-40], "does not speak ONVIF"),
        (lambda _, body: b"<html><body>Sign in</body></html>", "does not speak ONVIF"),
        (lambda _, body: body.replace(b"\n", b'<!DOCTYPE a [<!ENTITY b "c">]>'), "not speak ONVIF"),
        (lambda _, body: body + b" " * device.MOST_BYTES, "over 4,000,000 bytes"),
        (lambda _, body: body.replace(b"rtsp://", b"file://"), "names no video stream"),
    ],
)
def test_an_answer_of_no_use_is_named(mangle, cause):
    with pytest.raises(InputError, match=cause):
        streams(mangle=mangle)


def test_a_camera_that_is_silent_or_away_is_given_up(monkeypatch):
    monkeypatch.setattr(channels, "PATIENCE_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="had not finished answering"):
            anyio.run(channels.channels_of, address, USER, PASSWORD)
    monkeypatch.undo()
    with pytest.raises(InputError, match="does not answer"):
        anyio.run(channels.channels_of, address, USER, PASSWORD)


@given(st.tuples(st.sampled_from(["", "rtsp://", "http://a:b@c"]), st.text()).map("".join))
def test_whatever_a_camera_names_stays_on_its_host(text):
    url = on_host(text, "127.0.0.1")
    assert url is None or (url.host, url.userinfo) == ("127.0.0.1", b"")
    with suppress(soap.NotOnvif):
        assert soap.parse(soap.envelope("", text)).tag == "Envelope"

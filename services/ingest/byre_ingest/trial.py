"""Tries a camera for the web app: the camera as JSON on standard input, a `Trial` on the output.

As a process of its own, it can be stopped at a deadline, and takes its memory with it.
"""

import sys
from base64 import b64encode
from collections.abc import Callable

import cv2
from pydantic import SecretStr

from byre_ingest.certificates import Untrusted
from byre_ingest.pictures import Picture
from byre_ingest.probe import Findings, examine
from byre_ingest.source import source_of
from byre_shared.camera_trial import Stream, Trial
from byre_shared.config import Camera
from byre_shared.errors import InputError
from byre_shared.settings import load_settings
from byre_shared.vision.backbone import Backbone, BackboneUnavailable, load_backbone

_LONGEST_SIDE_PX = 960
_NO_SUB_STREAM = (
    "This large picture is slow to decode. If the camera has a sub-stream, set that to about "
    "640×360, and add the camera with it."
)


def try_camera(camera: Camera, backbone: Callable[[], Backbone | None]) -> Trial:
    assert camera.url
    try:
        main = examine(source_of(camera, camera.url), camera, backbone)
    except InputError as error:
        if isinstance(error, Untrusted) and error.fingerprint:
            how = "has changed" if camera.certificate else "is not trusted yet"
            return Trial(problem=f"the camera's certificate {how}", certificate=error.fingerprint)
        return Trial(problem=_cause(error, camera, camera.url))
    trial = Trial(jpeg=_small_jpeg(main.picture), stream=_stream(main), advice=main.report.advice)
    if main.turns:
        trial.rotate = (camera.rotate + 90 * main.turns) % 360
    if main.wants_sub_stream:
        trial.advice.append(_NO_SUB_STREAM)
    if camera.analysis_url:
        try:
            sub = examine(source_of(camera, camera.analysis_url), camera, lambda: None)
        except InputError as error:
            trial.sub_stream_problem = _cause(error, camera, camera.analysis_url)
        else:
            trial.sub_stream = _stream(sub)
            trial.advice = list(dict.fromkeys(trial.advice + sub.report.advice))
    return trial


def _cause(error: InputError, camera: Camera, url: SecretStr) -> str:
    return str(error).removeprefix(f"{source_of(camera, url).name}: ")


def _stream(found: Findings) -> Stream:
    return Stream.model_validate(found.report, from_attributes=True)


def _small_jpeg(picture: Picture) -> str:
    scale = min(_LONGEST_SIDE_PX / max(picture.size), 1)
    width, height = (max(round(side * scale), 1) for side in picture.size)
    return b64encode(cv2.imencode(".jpg", picture.bgr((width, height)))[1].tobytes()).decode()


def _backbone() -> Backbone | None:
    settings = load_settings()
    try:
        return None if settings.motion_only else load_backbone(settings.weights)
    except BackboneUnavailable, InputError:
        return None


if __name__ == "__main__":
    print(try_camera(Camera.model_validate_json(sys.stdin.read()), _backbone).model_dump_json())

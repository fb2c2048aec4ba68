"""What came of trying a camera. ingest's code finds it out, in a process that notify starts."""

from pydantic import BaseModel, ConfigDict, Field


class _Documented(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Stream(_Documented):
    codec: str = Field(examples=["h264"])
    width: int
    height: int
    fps: float


class Trial(_Documented):
    problem: str | None = None
    """Why the camera is of no use. None if it works."""
    certificate: str | None = None
    """The fingerprint of a certificate that is not trusted yet. Send it back to trust it."""
    jpeg: str | None = None
    """A picture from the main stream, in base64."""
    stream: Stream | None = None
    sub_stream: Stream | None = None
    sub_stream_problem: str | None = None
    """Why `analysis_url` is of no use, though `url` works."""
    rotate: int | None = None
    """The setting that would turn the picture upright, if it does not look so."""
    advice: list[str] = []

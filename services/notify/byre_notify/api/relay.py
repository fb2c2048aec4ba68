"""The hub's end of the relay. The token alone says which barn is calling."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from prometheus_client import Counter
from redis import Redis, RedisError
from starlette.requests import ClientDisconnect

from byre_notify.api.callers import MaybeCaller, RateLimit, not_found, unauthorised
from byre_notify.relay import known_settings, wire
from byre_notify.relay.hub import admission
from byre_notify.relay.hub.barn_config import barn_config_for
from byre_notify.storage import boxes
from byre_notify.storage.site import DATABASE_OUTAGES, Site
from byre_shared import problem_board, streams
from byre_shared.config import Barn
from byre_shared.errors import InputError
from byre_shared.messages import CameraStatus, ClipResult, Event, encode
from byre_shared.problems import MOST_CHARACTERS, Problem
from byre_shared.storage.model_store import SHIPPED, ModelStore
from byre_shared.storage.store import clip_key, snapshot_key, still_key
from byre_shared.streams import BODY, Stream

REFUSED = Counter("byre_relay_refused_total", "Messages from barns that the hub has refused")
#: Past this backlog routine messages wait in the barns, which between them have far more room.
BUSY_AT = 20_000
_JPEG = b"\xff\xd8"
_NOTHING_LEARNT = SHIPPED, b""


async def _calling_barn(caller: MaybeCaller) -> Barn:
    if caller is None:
        raise unauthorised("send the barn's token, as in `Authorization: Bearer TOKEN`")
    if caller.access.role != "relay" or len(caller.access.barns) != 1:
        raise HTTPException(403, "this needs a token with the role relay, for one barn")
    (name,) = caller.access.barns
    for barn in caller.site.config.barns:
        if barn.id == name:
            return barn
    raise HTTPException(403, f"the hub's config has no barn {name}")


_Reads = Annotated[str, Header(alias=known_settings.HEADER)]
_Version = Annotated[str | None, Header(alias=wire.VERSION_HEADER, pattern=r"^[\w.+!-]{1,64}$")]
_Barn = Annotated[Barn, Depends(_calling_barn)]


async def _read_body(request: Request, _barn: _Barn) -> bytes:
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > wire.PART_BYTES:
                raise HTTPException(413, f"the body is over {wire.PART_BYTES:,} bytes")
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(body)


_Body = Annotated[bytes, Depends(_read_body)]


class _Upload(NamedTuple):
    """The last part of something large. The others were sent before it."""

    last: bytes
    parts: int
    sha256: str


async def _upload(
    body: _Body, sha256: str, parts: Annotated[int, Query(ge=0, lt=wire.MOST_PARTS)]
) -> _Upload:
    return _Upload(body, parts, sha256)


_LastPart = Annotated[_Upload, Depends(_upload)]


def _part_key(barn: Barn, number: int) -> str:
    """Each upload overwrites the one before, so what a barn abandons can't pile up."""
    return f"uploads/{barn.id}/{number}"


def _stream_of(message: admission.Relayed) -> Stream:
    # Not `streams.publish`, which would also ask this site's ingest for a clip.
    match message:
        case Event(action="mounting"):
            return streams.MOUNTS
        case ClipResult():
            return streams.CLIPS
        case CameraStatus():
            return streams.STATUS
    return streams.ACTIVITY


def _has_camera(barn: Barn, camera: str) -> bool:
    return any(each.id == camera for each in barn.cameras)


@contextmanager
def _needing_redis() -> Iterator[None]:
    try:
        yield
    except RedisError:
        raise HTTPException(503, "the hub's Redis is down or full") from None


class _Hub:
    def __init__(self, site: Site, redis: Redis) -> None:
        self._site, self._redis = site, redis
        # A week's backlog passes in a minute, and no one barn can bury the others' mounts.
        self._limit = RateLimit(per_s=5, burst=200)

    def take_messages(
        self, barn: _Barn, kind: Literal["mounts", "routine"], body: _Body
    ) -> Response:
        self._limit.count(f"{barn.id}/{kind}")
        try:
            bodies = wire.unpack(body)
        except ValueError as error:
            raise InputError(str(error)) from None
        most = wire.MOST_MOUNTS if kind == "mounts" else wire.MOST_ROUTINE
        if len(bodies) > most:
            raise InputError(f"a batch of {kind} may have at most {most} messages")
        taken, refused = [], {}
        for place, each in enumerate(bodies):
            try:
                message = admission.admit(barn.id, each)
                if (_stream_of(message) is streams.MOUNTS) != (kind == "mounts"):
                    raise ValueError(f"it does not belong among {kind}")
            except ValueError as error:
                refused[place] = str(error)
                continue
            # A mount counts even if its camera has left the config while the barn was cut off.
            if kind == "mounts" or _has_camera(barn, message.camera):
                taken.append(message)
        if kind == "routine" and self._busy():
            raise HTTPException(503, "the hub is catching up")
        self._publish(taken)
        REFUSED.inc(len(refused))
        return Response(msgspec.json.encode(wire.Receipt(refused)), media_type="application/json")

    def take_problems(self, barn: _Barn, body: _Body) -> None:
        self._limit.count(f"{barn.id}/problems")
        try:
            given = msgspec.json.decode(body, type=list[Problem])
        except msgspec.DecodeError, RecursionError, UnicodeError:
            raise InputError("not a list of problems") from None
        own = [
            Problem(each.key[:MOST_CHARACTERS], each.text[:MOST_CHARACTERS], barn.id)
            for each in given[: wire.MOST_PROBLEMS]
        ]
        with _needing_redis():
            problem_board.post(self._redis, f"barn/{barn.id}", own, 4 * wire.PROBLEMS_EVERY_S)

    def take_part(
        self, barn: _Barn, number: Annotated[int, InPath(ge=0, lt=wire.MOST_PARTS)], body: _Body
    ) -> None:
        self._site.store.put(_part_key(barn, number), body)

    def take_clip(self, barn: _Barn, upload: _LastPart) -> None:
        with self._whole(barn, upload, wire.Clip) as clip:
            result, store = clip.result, self._site.store
            try:
                admission.check(barn.id, result)
            except ValueError as error:
                raise InputError(str(error)) from None
            if not (result.error or (clip.mp4[4:8] == b"ftyp" and clip.snapshot[:2] == _JPEG)):
                raise InputError("a clip must be an MP4, and its snapshot a JPEG")
            place = barn.id, result.camera, result.event_id
            # The first copy stands: a repeat was cut later, when the start may have gone.
            if store.size(clip_key(*place)) is None:
                if not result.error:
                    store.put(snapshot_key(*place), clip.snapshot)
                    store.put(clip_key(*place), clip.mp4)
            elif result.error:
                return
            self._publish([result])

    def take_still(self, barn: _Barn, upload: _LastPart) -> None:
        with self._whole(barn, upload, wire.Still) as still:
            if not (_has_camera(barn, still.camera) and still.jpeg[:2] == _JPEG):
                raise InputError("a still must be a JPEG from a camera of this barn")
            self._site.store.put(still_key(barn.id, still.camera), still.jpeg)

    def give_config(
        self,
        barn: _Barn,
        reads: _Reads = "",
        version: _Version = None,
        if_none_match: Annotated[str, Header()] = "",
    ) -> Response:
        with suppress(*DATABASE_OUTAGES):  # a full disk must not keep a barn from its config
            boxes.note_call(self._site, barn.id, version)
        body = msgspec.json.encode(self._config_and_files(barn, reads)[0])
        tag = hashlib.sha256(body).hexdigest()[:32]
        headers = {"ETag": f'"{tag}"', "Cache-Control": "no-store"}
        if tag in if_none_match:
            return Response(status_code=304, headers=headers)
        return Response(body, media_type="application/json", headers=headers)

    def give_file(self, barn: _Barn, digest: str, reads: _Reads = "") -> Response:
        if path := self._config_and_files(barn, reads)[1].get(digest):
            return Response(path.read_bytes(), media_type="application/octet-stream")
        raise not_found("file")

    def list_models(self, barn: _Barn, reads: _Reads = "") -> dict[str, str]:
        """The version that each camera should use, of what it has learnt from verdicts.

        A camera whose model the barn can't read is left out, and so keeps the one that it has.
        """
        versions, known = {}, known_settings.read_by(reads)
        for camera in barn.cameras:
            name, learnt = (
                ModelStore(self._site.store, barn.id, camera.id).current() or _NOTHING_LEARNT
            )
            if known_settings.reads_model(known, io.BytesIO(learnt)):
                versions[camera.id] = name
        return versions

    def give_model(self, barn: _Barn, camera: str, version: str) -> Response:
        if _has_camera(barn, camera):
            current = ModelStore(self._site.store, barn.id, camera).current()
            if current and current[0] == version:
                return Response(current[1], media_type="application/octet-stream")
        raise not_found("model")

    def _config_and_files(self, barn: Barn, reads: str) -> tuple[wire.BarnConfig, dict[str, Path]]:
        # The barn goes on with the config that it has, in which that camera still works.
        if lacking := [camera.id for camera in barn.cameras if camera.missing_secret]:
            raise HTTPException(503, f"the hub lacks a secret of the camera {lacking[0]}")
        try:
            return barn_config_for(self._site.config, barn, known_settings.read_by(reads))
        except OSError as error:
            name = Path(error.filename or "").name
            raise HTTPException(503, f"the hub cannot read {name}: {error.strerror}") from None

    @contextmanager
    def _whole[Shape: (wire.Clip, wire.Still)](
        self, barn: Barn, upload: _Upload, shape: type[Shape]
    ) -> Iterator[Shape]:
        keys: list[str] = [_part_key(barn, number) for number in range(upload.parts)]
        data = b"".join([*(self._site.store.get(key) or b"" for key in keys), upload.last])
        if hashlib.sha256(data).hexdigest() != upload.sha256:
            raise HTTPException(409, "its parts do not add up; send them again")
        try:
            whole = msgspec.msgpack.decode(data, type=shape)
        except msgspec.DecodeError, RecursionError, UnicodeError:
            raise InputError(f"not a {shape.__name__.lower()}") from None
        yield whole
        for key in keys:
            self._site.store.delete(key)

    def _busy(self) -> bool:
        with _needing_redis(), self._redis.pipeline(transaction=False) as pipeline:
            for stream in (streams.ACTIVITY, streams.STATUS):
                pipeline.xlen(stream.key)
            return bool(sum(pipeline.execute()) > BUSY_AT)

    def _publish(self, messages: Sequence[admission.Relayed]) -> None:
        with _needing_redis(), self._redis.pipeline() as pipeline:
            for message in messages:
                streams.add(pipeline, _stream_of(message), {BODY: encode(message)})
            pipeline.execute()


def routes(site: Site, redis: Redis) -> APIRouter:
    hub, router = _Hub(site, redis), APIRouter(prefix=wire.PREFIX, include_in_schema=False)
    router.post("/messages/{kind}")(hub.take_messages)
    router.post("/problems", status_code=204)(hub.take_problems)
    router.post("/parts/{number}", status_code=204)(hub.take_part)
    router.post("/clip", status_code=204)(hub.take_clip)
    router.post("/still", status_code=204)(hub.take_still)
    router.get("/config")(hub.give_config)
    router.get("/files/{digest}")(hub.give_file)
    router.get("/models")(hub.list_models)
    router.get("/models/{camera}/{version}")(hub.give_model)
    return router

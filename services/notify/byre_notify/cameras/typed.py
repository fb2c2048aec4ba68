"""A camera as it is typed into the app or sent to the API, and as it is shown back."""

from collections import defaultdict
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError

from byre_notify.cameras import found_addresses
from byre_shared.config import Camera
from byre_shared.config.addresses import Address
from byre_shared.config.editing import Edit, Entry
from byre_shared.config.missing_secrets import STAND_IN_HOST
from byre_shared.errors import InputError

ADDRESS_KEYS = ("url", "analysis_url")
_HIDDEN = "/…"


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it holds a line break or an invisible character")
    return text


_Text = Annotated[str, Field(max_length=2000), AfterValidator(_one_line)]
_Address = Annotated[str, Field(max_length=2000), AfterValidator(str.strip)]


class TypedCamera(BaseModel):
    """What is left out stays as it is, and what is null or empty is cleared."""

    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )

    url: _Address | None = Field(None, examples=["rtsp://192.168.1.20/stream1"], repr=False)
    """An RTSP or HTTP address. Sent back as it was shown, it stays as it is."""
    analysis_url: _Address | None = Field(None, repr=False)
    """The sub-stream."""
    username: _Text | None = None
    password: _Text | None = Field(None, repr=False)
    """It is never shown, and has to be given again with an address on another host."""
    certificate: _Text | None = None
    """The SHA-256 fingerprint of a certificate to trust."""
    rotate: int | None = Field(None, examples=[0])


def shown_address(url: SecretStr | None, config_text: str) -> str | None:
    """Never with its login, and with its path only if the config has that in plain sight."""
    if (address := Address.in_config(url)) is None or address.host == STAND_IN_HOST:
        return None
    is_plain = not address.has_secret_path and address.path in config_text
    return f"{address.scheme}://{address.host}{address.path if is_plain else _HIDDEN}"


def is_file(camera: Camera) -> bool:
    return camera.url is not None and "://" not in camera.url.get_secret_value()


def user_of(camera: Camera) -> str | None:
    in_addresses = (each.login.partition(":") for each in _addresses(camera).values())
    return camera.username or next(
        (unquote(user) for user, colon, _ in in_addresses if colon), None
    )


def has_password(camera: Camera) -> bool:
    in_address = any(each.login for each in _addresses(camera).values())
    return bool(camera.password or in_address or camera.missing_secret)


def _addresses(camera: Camera) -> dict[str, Address]:
    found = {key: Address.in_config(getattr(camera, key)) for key in ADDRESS_KEYS}
    return {key: address for key, address in found.items() if address}


def camera_from(typed: TypedCamera, saved: Camera | None) -> Camera:
    """The saved camera with these changes. Raises `InputError`.

    A stored password goes only to the hosts that it was given for.
    """
    saved = saved or Camera(id="camera")
    changes = _changes(typed, saved)
    try:
        fields = dict(saved) | changes
        camera = Camera.model_validate({key: each for key, each in fields.items() if each})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}"
        ) from None
    if saved.missing_secret and not changes.keys() & {"url", "password"}:
        camera.put_out_of_use(saved.missing_secret)
    return camera


def write(edit: Edit, entry: Entry, typed: TypedCamera, saved: Camera | None) -> None:
    """Only what changes is written, so the rest keeps its references to secrets."""
    saved = saved or Camera(id="camera")
    camera = camera_from(typed, saved)
    changes = _changes(typed, saved)
    password = camera.password.get_secret_value() if camera.password else ""
    for key in (key for key in TypedCamera.model_fields if key in changes):
        value = getattr(camera, key)
        if key in ADDRESS_KEYS and value:
            address = Address.of(value.get_secret_value())
            # A path that was neither typed nor written out comes from a secret.
            is_seen = address.path in f"{getattr(typed, key)} {entry.get(key)}"
            hide_path = not is_seen or address.has_in_path(password)
            value = edit.text(*address.parts(hide_path=hide_path))
        entry[key] = value or None


def _changes(typed: TypedCamera, saved: Camera) -> dict[str, Any]:
    given = {key: getattr(typed, key) or None for key in typed.model_fields_set}
    new = _new_addresses(given, saved)
    login, in_addresses = _logins(given, saved, new)
    wanted = login | {key: given[key] for key in given.keys() & {"certificate", "rotate"}}
    for key, address in (_addresses(saved) | new).items():
        own = new[key].login if key in new else ""
        wanted[key] = SecretStr(address._replace(login=own or in_addresses[address.origin]).url)
    if "analysis_url" in given and not given["analysis_url"]:
        wanted["analysis_url"] = None
    # Where a secret is missing, the file may still refer to a password that `saved` lacks.
    unknown = {"password"} if saved.missing_secret else set()
    return {
        key: value
        for key, value in wanted.items()
        if value != (getattr(saved, key) or None) or key in unknown
    }


def _new_addresses(given: dict[str, Any], saved: Camera) -> dict[str, Address]:
    old = _addresses(saved)
    new = {
        key: _parsed(key, found_addresses.whole(given[key]))
        for key in ADDRESS_KEYS
        if given.get(key) and not _is_as_shown(given[key], old.get(key))
    }
    is_cleared = "url" in old and "url" in given and not given["url"]
    if is_cleared or not (saved.url or "url" in new):
        raise InputError("url: give the camera's address, such as rtsp://192.168.1.20/stream1")
    return new


def _logins(
    given: dict[str, Any], saved: Camera, new: dict[str, Address]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The `username` and `password` to set, and by origin the login that goes inside an address."""
    in_addresses = defaultdict(str, _by_origin(new))
    login: dict[str, Any] = {}
    if "password" in given:
        password = given["password"]
        login = {"username": user_of(saved), "password": password and SecretStr(password)}
    elif any(":" in each for each in in_addresses.values()):
        login = {"username": None, "password": None}  # they would be used in place of the typed one
    else:
        _refuse_new_hosts(saved, new)
    if "password" not in given:
        in_addresses.update(_by_origin(_addresses(saved)) | in_addresses)
    if "username" in given and given["username"] != user_of(saved):
        login["username"] = given["username"]
    return login, in_addresses


def _by_origin(addresses: dict[str, Address]) -> dict[str, str]:
    return {each.origin: each.login for each in addresses.values() if each.login}


def _parsed(key: str, text: str) -> Address:
    try:
        if "…" in text:
            raise ValueError("its end is not shown, so type the whole address or search again")
        return Address.of(text)
    except ValueError as error:
        raise InputError(f"{key}: {error}") from None


def _is_as_shown(text: str, saved: Address | None) -> bool:
    ends = (saved.path, _HIDDEN) if saved else ()
    return saved is not None and text in [f"{saved.scheme}://{saved.host}{end}" for end in ends]


def _refuse_new_hosts(saved: Camera, new: dict[str, Address]) -> None:
    known = {each.origin for each in _addresses(saved).values()}
    if has_password(saved) and any(each.origin not in known for each in new.values()):
        raise InputError("password: type it again, since the camera's host has changed")

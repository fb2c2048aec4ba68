"""A camera's TLS certificate, which it has nearly always signed itself.

FFmpeg only says that such a connection failed, and cannot go by a fingerprint.
"""

import hashlib
import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from byre_shared.errors import InputError

_PORTS = {"rtsps": 322, "https": 443}


class Untrusted(InputError):
    """Its text tells the user what to do."""

    def __init__(self, text: str, fingerprint: str | None = None) -> None:
        super().__init__(text)
        #: That of the certificate which the camera showed, if trusting it would help.
        self.fingerprint = fingerprint


class Endpoint(NamedTuple):
    """Whatever connects raises `OSError` if that fails."""

    host: str
    port: int
    timeout_s: float

    @classmethod
    def of(cls, scheme: str, host: str, port: int | None, timeout_s: float) -> Endpoint | None:
        """None for a scheme without TLS."""
        return cls(host, port or _PORTS[scheme], timeout_s) if scheme in _PORTS else None

    def check(self) -> None:
        """Raises `Untrusted` unless an authority that this system knows vouches for it."""
        try:
            self._shake_hands(ssl.create_default_context())
        except ssl.SSLCertVerificationError as error:
            why = f"its certificate is not trusted ({error.verify_message}). If this is your camera"
            raise _offer(why, self._certificate()) from None

    @contextmanager
    def trusting(self, fingerprint: str) -> Iterator[dict[str, str]]:
        """Options with which FFmpeg takes that certificate, whichever name it is made out to."""
        certificate = self._certificate()
        if _fingerprint(certificate) != fingerprint:
            raise _offer(
                "its certificate is not the one in `certificate`. If you have reset or replaced "
                "the camera",
                certificate,
            )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=certificate)
        try:
            name = _name_in(self._shake_hands(context)[1])
        except ssl.SSLCertVerificationError as error:
            raise Untrusted(
                f"its certificate cannot be used ({error.verify_message}); set the camera's "
                "clock, and have it make a new certificate"
            ) from None
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(ssl.DER_cert_to_PEM_cert(certificate))
            file.flush()
            yield {"tls_verify": "1", "ca_file": file.name, "verifyhost": name or self.host}

    def _certificate(self) -> bytes:
        """Unchecked, so nothing is sent over this connection."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return self._shake_hands(context)[0]

    def _shake_hands(self, context: ssl.SSLContext) -> tuple[bytes, dict[str, Any]]:
        """The certificate, and its fields if it was checked."""
        with (
            socket.create_connection((self.host, self.port), self.timeout_s) as plain,
            context.wrap_socket(plain, server_hostname=self.host) as secure,
        ):
            return secure.getpeercert(binary_form=True) or b"", secure.getpeercert() or {}


def _fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()


def _offer(why: str, certificate: bytes) -> Untrusted:
    fingerprint = _fingerprint(certificate)
    return Untrusted(f'{why}, give it `certificate: "{fingerprint}"` in byre.yaml', fingerprint)


def _name_in(fields: dict[str, Any]) -> str | None:
    alternatives = fields.get("subjectAltName", ())
    names = [name for kind, name in alternatives if kind in ("DNS", "IP Address")]
    names += [name for part in fields["subject"] for kind, name in part if kind == "commonName"]
    return next(iter(names), None)

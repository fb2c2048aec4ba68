"""SOAP envelopes, written exactly and read leniently, since cameras mix up their namespaces."""

import re
from typing import NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from byre_shared.errors import InputError

#: Cameras put stream addresses into their XML as they are.
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")


class NotOnvif(InputError):
    def __init__(self) -> None:
        super().__init__("what answers there does not speak ONVIF; check the address and the port")


class _WithoutDoctype(TreeBuilder):
    def doctype(self, *_: str) -> NoReturn:
        """SOAP allows none, and its entities could blow a small answer up."""
        raise NotOnvif


def envelope(header: str, body: str) -> bytes:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope">'
        f"<s:Header>{header}</s:Header><s:Body>{body}</s:Body></s:Envelope>"
    ).encode()


def parse(answer: bytes) -> Element:
    """The envelope, with the namespaces taken off its tags. Raises `NotOnvif`."""
    # A name that was typed into the camera is often in another encoding than the one declared.
    text = _BARE_AMPERSAND.sub(b"&amp;", answer).decode("utf-8-sig", "replace").strip("\0 \t\r\n")
    parser = XMLParser(target=_WithoutDoctype())
    try:
        parser.feed(text)
        root: Element = parser.close()
    except ParseError:
        raise NotOnvif from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "Envelope":
        raise NotOnvif
    return root


def text_at(element: Element, path: str) -> str:
    """Empty if there is none."""
    return (element.findtext(path) or "").strip()


def number_at(element: Element, path: str) -> int:
    """0 if there is none."""
    text = text_at(element, path)
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0

"""Decoding alone, at PyAV's default settings. As a program, it reads each camera that is named."""

import sys
import threading

import av


def decode(source: str) -> None:
    options = {"rtsp_transport": "tcp"} if "://" in source else {}
    with av.open(source, options=options) as container:
        for _ in container.decode(video=0):
            pass


if __name__ == "__main__":
    for url in sys.argv[1:]:
        threading.Thread(target=decode, args=[url]).start()

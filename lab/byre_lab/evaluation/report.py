"""An evaluation as one HTML page: scores, plots, and a thumbnail of each mistake."""

import base64
import io
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from matplotlib.figure import Figure

from byre_classify.mounts.model import ACTIONS
from byre_ingest.pictures import Framing
from byre_lab.datasets.labels import LeftOut, by_reason
from byre_lab.evaluation.evaluating import Evaluation
from byre_lab.evaluation.scores import NOTHING, Mistake, Tally

_MOST_THUMBNAILS, _MOST_PLACES = 120, 1000
_STYLE = """body{font:15px system-ui;margin:2em auto;max-width:70em;padding:0 1em}
td,th{padding:.2em .8em;text-align:left}figure{display:inline-block;margin:.3em;width:320px}
figcaption{font-size:12px;overflow-wrap:anywhere}img{max-width:100%}"""


def in_words(share: dict[str, Any]) -> str:
    if not share["of"]:
        return "none"
    low, high = share["interval"]
    return f"{share['count']} of {share['of']}, {share['value']:.0%} ({low:.0%} to {high:.0%})"


def rows_of(summary: dict[str, Any]) -> list[tuple[str, str]]:
    rate = summary["false_per_camera_day"]
    low, high = rate["interval"]
    rows = [
        ("Footage", f"{summary['videos']} videos, {summary['hours']:.2f} h"),
        (
            "False mounts",
            f"{summary['false_mounts']}: {rate['value']} a camera-day ({low} to {high})",
        ),
        (
            "Near misses",
            f"{summary['near_misses']}, of which {summary['mounts_as_near_misses']} real",
        ),
        ("Heats found", in_words(summary["heats_found"])),
        (
            "False heats",
            f"{summary['false_heats']}, of which {summary['false_heats_in_heat']} reached in_heat",
        ),
        ("Stood or walked off, right", in_words(summary["stood_right"])),
    ]
    for action, scores in summary["actions"].items():
        rows += [(f"{action} {name}", in_words(share)) for name, share in scores.items()]
    if summary["mean_recall"] is not None:
        rows.append(("Mean recall", f"{summary['mean_recall']:.0%}"))
    others = [said for truth, said in summary["confusion"].items() if truth not in ACTIONS]
    if others:
        alerted = sum(said.get("mounting", 0) for said in others)
        labelled = sum(sum(said.values()) for said in others)
        rows.append(("Other labels taken for a mount", f"{alerted} of {labelled}"))
    return rows


def _image(data: bytes, kind: str, alt: str) -> str:
    return f'<img alt="{alt}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'


def _plots(tally: Tally) -> str:
    truths = sorted({truth for truth, _ in tally.confusion}, key=lambda a: (a not in ACTIONS, a))
    said = [*ACTIONS, NOTHING]
    counts = np.array([[tally.confusion[t, s] for s in said] for t in truths]).reshape(
        -1, len(said)
    )
    figure = Figure((11, max(3.5, 1.5 + 0.24 * len(truths))), layout="constrained")
    curve, matrix = figure.subplots(1, 2)
    real = np.array([hit for _, hit in sorted(tally.confidences, reverse=True)], bool)
    mounts, hours = max(tally.labelled("mounting"), 1), max(tally.hours, 1e-9)
    curve.plot(np.cumsum(~real) / hours, np.cumsum(real) / mounts, label="as the threshold falls")
    false = tally.said["mounting"] - tally.right["mounting"]
    curve.plot(false / hours, tally.right["mounting"] / mounts, "o", label="alerts")
    curve.set(xlabel="False mounts an hour", ylabel="Share of mounts found", ylim=(0, 1.02))
    curve.legend(loc="lower right")
    if truths:
        matrix.imshow(
            counts / counts.sum(1, keepdims=True).clip(1), cmap="Blues", aspect="auto", vmax=1.5
        )
    matrix.set_xticks(range(len(said)), said, rotation=20)
    matrix.set_yticks(range(len(truths)), truths)
    matrix.set(xlabel="Byre said", ylabel="Labelled")
    for (row, column), count in np.ndenumerate(counts):
        matrix.text(column, row, str(count), ha="center", va="center", fontsize=8)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return _image(picture.getvalue(), "png", "Recall against false mounts; confusion matrix")


def _thumbnail(mistake: Mistake) -> str:
    kind = "Missed" if mistake.missed else "False"
    caption = escape(f"{kind}: {mistake.video.name} at {mistake.t_s:.1f} s ({mistake.note})")
    try:
        with av.open(str(mistake.video)) as container:
            stream = container.streams.video[0]
            framing = Framing.of(stream)
            start = container.start_time or 0
            container.seek(start + int(mistake.t_s * av.time_base))
            wanted_s = start / av.time_base + mistake.t_s
            frames = (f for f in container.decode(video=0) if (f.time or 0) >= wanted_s)
            picture = framing.picture(next(frames), stream.codec_context).bgr().copy()
    except av.FFmpegError, StopIteration:
        return f"<figure><figcaption>{caption}; no picture</figcaption></figure>"
    if mistake.box:
        x1, y1, x2, y2 = map(int, mistake.box)
        cv2.rectangle(picture, (x1, y1), (x2, y2), (0, 200, 255), max(picture.shape[1] // 320, 1))
    scale = 320 / picture.shape[1]
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    image = _image(cv2.imencode(".jpg", small)[1].tobytes(), "jpeg", kind)
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _not_scored(left_out: list[LeftOut]) -> Iterator[str]:
    yield f"<h2>Labels not scored: {len(left_out)}</h2>"
    for (what, why), places in by_reason(left_out).items():
        yield f"<details><summary>{len(places)} of {escape(what)}: {escape(why)}</summary><ul>"
        yield from (f"<li>{escape(place)}" for place in places[:_MOST_PLACES])
        if len(places) > _MOST_PLACES:
            yield f"<li>And {len(places) - _MOST_PLACES} more."
        yield "</ul></details>"


def write_report(path: Path, evaluation: Evaluation) -> None:
    page = [
        '<!doctype html><meta charset="utf-8"><title>Byre evaluation</title>',
        f"<style>{_STYLE}</style>",
        f"<h1>Model {escape(evaluation.model)}</h1><p>Ranges are exact 95% intervals. An event "
        "with no label counts as false, so precision means little for an action that is labelled "
        "in part. A heat is found if one of its labelled mounts alerts, and false if it has no "
        "labelled mount.</p>",
        f"<ul>{''.join(f'<li>{escape(note)}' for note in evaluation.notes)}</ul>",
        *_not_scored(evaluation.left_out),
    ]
    for name, tally in evaluation.tallies.items():
        rows = "".join(f"<tr><th>{a}<td>{b}" for a, b in rows_of(tally.summary()))
        mistakes = sorted(tally.mistakes, key=lambda mistake: mistake.missed)
        page += [f"<h2>{escape(name.capitalize())}</h2><table>{rows}</table>{_plots(tally)}<br>"]
        page += map(_thumbnail, mistakes[:_MOST_THUMBNAILS])
        if len(mistakes) > _MOST_THUMBNAILS:
            page.append(f"<p>And {len(mistakes) - _MOST_THUMBNAILS} more.</p>")
    path.write_text("\n".join(page), encoding="utf-8", errors="backslashreplace")

"""Labels, which count from the start of a file, on the timeline that holds the file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from byre_ingest.footage import Footage
from byre_lab.datasets.labels import Label, LabelledVideo, LeftOut
from byre_shared.arrays import Box, Size, box_overlap

#: How far a label's times may be out.
SLACK_S = 1.0


def covers(label: Label, start_s: float, end_s: float, box: Box) -> bool:
    """Whether something at this time, in this box of source pixels, is what the label marks."""
    from_s, to_s = label.span_s
    if end_s < from_s - SLACK_S or start_s > to_s + SLACK_S:
        return False
    # A label boxes the whole cow, and her tail or foot is at its very edge or corner.
    least = 0.15 if label.action in ("tail_wagging", "foot_stamping") else 0.4
    return label.box_xyxy is None or box_overlap(label.box_xyxy, box) > least


def where(path: Path, label: Label, zero_s: float = 0) -> str:
    return str(path) if label.start_s is None else f"{path} at {label.start_s - zero_s:.1f} s"


def placed(
    videos: Iterable[LabelledVideo], footage: Footage, size: Size
) -> tuple[list[Label], list[LeftOut]]:
    """`videos` are in the footage's order. A mount that is labelled in two files becomes one."""
    starts_s = {piece.path: piece.start_s for piece in footage.pieces}
    labels: list[Label] = []
    left_out = []
    mounts_before: list[int] = []
    for video in videos:
        zero_s, mounts_here = starts_s[video.path], []
        for own in video.labels:
            label = _later(own, zero_s)
            if why := _unplaceable(label, footage, size):
                left_out.append(LeftOut(own.action, where(video.path, own), why))
                continue
            first_parts = (n for n in mounts_before if _goes_on_as(labels[n], label, zero_s))
            if (number := next(first_parts, None)) is None:
                number = len(labels)
                labels.append(label)
            else:
                mounts_before.remove(number)
                labels[number] = labels[number].with_the_rest(label)
            if label.action == "mounting":
                mounts_here.append(number)
        mounts_before = mounts_here
    return labels, left_out


def _later(label: Label, by_s: float) -> Label:
    if label.start_s is None or label.end_s is None:
        return label
    return replace(label, start_s=label.start_s + by_s, end_s=label.end_s + by_s)


def _unplaceable(label: Label, footage: Footage, size: Size) -> str | None:
    if not footage.between(*label.span_s).pieces:
        return "there is no video at that time"
    if label.box_xyxy and not box_overlap(label.box_xyxy, (0, 0, *size)):
        return f"its box is outside the picture of {size[0]}×{size[1]}"
    return None


def _goes_on_as(earlier: Label, later: Label, cut_s: float) -> bool:
    """A mount lasts up to a cut and on from it, or lies where the two files overlap."""
    start_s, end_s = later.span_s
    at_the_cut = start_s <= cut_s + SLACK_S and earlier.span_s[1] >= cut_s - SLACK_S
    overlaps = earlier.span_s[0] < end_s and start_s < earlier.span_s[1]
    boxes = earlier.box_xyxy, later.box_xyxy
    apart = boxes[0] and boxes[1] and not box_overlap(boxes[0], boxes[1])
    return later.action == "mounting" and (at_the_cut or overlaps) and not apart

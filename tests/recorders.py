"""Writes files as a recorder does: it copies a camera's packets, and now and then starts anew."""

import random
from functools import lru_cache
from itertools import count, pairwise

import av


@lru_cache(2)
def _packets(source):
    with av.open(source) as reading:
        return [(bytes(p), p.is_keyframe) for p in reading.demux(video=0) if p.size]


def record(source, path, from_s, to_s, metadata=None):
    """That span of `source`, which is played over and over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    loop = _packets(source)
    with av.open(source) as reading, av.open(path, "w") as writing:
        fps = reading.streams.video[0].guessed_rate
        stream = writing.add_stream_from_template(reading.streams.video[0])
        writing.metadata.update(metadata or {})
        tick_s = 1 / fps
        for n, number in enumerate(range(round(from_s * fps), round(to_s * fps))):
            data, is_keyframe = loop[number % len(loop)]
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, tick_s, is_keyframe
            packet.pts, packet.dts, packet.duration = n, n, 1
            writing.mux(packet)
    return path


def random_spans(length_s, usual_s, step_s, seed):
    """From 0 to `length_s`, cut at multiples of `step_s`, about `usual_s` apart."""
    rng, cuts_s = random.Random(seed), [0.0]
    while cuts_s[-1] < length_s - 1.5 * usual_s:
        cuts_s.append(cuts_s[-1] + step_s * round(rng.uniform(0.5, 1.5) * usual_s / step_s))
    return list(pairwise([*cuts_s, length_s]))


def free_name(path):
    """A recorder whose clock was put back may come to a name twice."""
    copies = (path.with_stem(f"{path.stem} ({n})") for n in count(1))
    return next(each for each in copies if not each.exists()) if path.exists() else path

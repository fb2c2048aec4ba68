"""What else moves in a barn's picture. None of it may raise a mount."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from byre_lab.sim.body import REST, Build, flesh
from byre_lab.sim.eyes import Eye
from byre_lab.sim.solids import UP, Solids, blob, coat, join, tube, unit
from byre_shared.arrays import Array

#: How long each lasts, in seconds.
_LASTS_S = {
    "infrared_switch": 1.0,
    "lights_on": 1.0,
    "cloud": 8.0,
    "shake": 3.0,
    "moths": 15.0,
    "web": 25.0,
    "rain": 25.0,
    "fan": 40.0,
    "brush": 15.0,
    "scraper": 30.0,
    "person": 14.0,
    "feed_wagon": 14.0,
    "at_lens": 7.0,
    "milking": 25.0,
}
NAMES = tuple(_LASTS_S)
#: Never drawn, so that no shipped model knows it: a false alarm for a camera to learn. A cow in the
#: middle of the pen climbs a bale with her front legs, again and again.
CLIMBER, _CLIMBS_EVERY_S = "climber", 13.0
_EAST, _NORTH = np.eye(3)[:2]


@dataclass
class Disturbance:
    name: str
    start_s: float
    end_s: float
    dice: Array  # (16,) in 0 to 1: what makes this one differ from the next

    @classmethod
    def draw(cls, name: str, rng: np.random.Generator, duration_s: float) -> Disturbance:
        if name == CLIMBER:
            return cls(name, 0, duration_s, rng.random(16))
        lasts_s = _LASTS_S[name] * rng.uniform(0.6, 1.4)
        earliest_s = max(duration_s - 30, 1) if name == "milking" else 1
        start_s = rng.uniform(earliest_s, max(duration_s - lasts_s, earliest_s + 1))
        return cls(name, start_s, start_s + lasts_s, rng.random(16))

    def share(self, t_s: float) -> float:
        return (t_s - self.start_s) / (self.end_s - self.start_s)

    def solids(self, t_s: float, camera: Eye, floor_m: Array) -> Solids | None:
        """The thing itself, where it is a thing and in the barn now."""
        share, dice, (width, depth) = self.share(t_s), self.dice, floor_m
        if not 0 <= share <= 1:
            return None
        skin = coat(0.08 + 0.8 * dice[0], 0.08 + 0.8 * dice[1], origin=dice[2:5] * 9)
        x = -3 + (width + 6) * (share if dice[5] < 0.5 else 1 - share)
        match self.name:
            case "person":
                return _person(np.array([x, depth * dice[6], 0]), t_s, skin)
            case "feed_wagon":
                at = np.array([1.3 * x - 2, depth + 1.3 if dice[6] < 0.6 else -1.3, 1.0])
                wheels = [at + along * _EAST - 0.5 * UP for along in (-1.2, 1.2)]
                return join(
                    [blob(at - 2.2 * _EAST, at + 2.2 * _EAST, 0.9, 0.8, _NORTH, skin)]
                    + [blob(w - _NORTH, w + _NORTH, 0.5, 0.5, UP, coat(0.05)) for w in wheels]
                )
            case "climber":
                return _climber(np.array([width / 2, depth / 2, 0]), t_s, coat(0.1, 0.85))
            case "scraper":
                at = np.array([width * share, depth * dice[6], 0.1])
                return tube(at - 1.5 * _NORTH, at + 1.5 * _NORTH, (0.14, 0.14), UP, skin)
            case "brush":
                top = np.array([width * dice[6], depth * dice[7], 2.0])
                hang = unit(_EAST * np.sin(1.3 * t_s) * 0.9 - UP)
                spin = _EAST * np.cos(9 * t_s) + _NORTH * np.sin(9 * t_s)
                return blob(top, top + 1.1 * hang, 0.3, 0.3, spin, skin)
            case "fan":
                hub = np.array([width * dice[6], depth * dice[7], 3.0])
                other = _NORTH if dice[8] < 0.5 else UP
                angles = t_s * (3 + 20 * dice[9]) + np.arange(3) * 2.094
                tips = [hub + 0.8 * (_EAST * np.cos(a) + other * np.sin(a)) for a in angles]
                return join([blob(hub, tip, 0.1, 0.1, UP + _NORTH + _EAST, skin) for tip in tips])
            case "at_lens":  # a head comes up into the picture, stays and sinks
                rows, columns = camera.rays.shape[:2]
                ray = camera.rays[rows // 2, int(columns * (0.2 + 0.6 * dice[6]))]
                down = unit(camera.rays[-1, columns // 2] - camera.rays[0, columns // 2])
                away = 0.45 + 0.7 * dice[7]
                out = max(1 - 6 * min(share, 1 - share), 0) + 0.06 * np.sin(3 * t_s)
                nose = camera.origin + away * (ray + 1.2 * out * down)
                side = np.cross(ray, down)
                poll = nose + 0.35 * ray + 0.25 * down + 0.2 * side * np.sin(t_s)
                return join(
                    [
                        blob(nose, poll, 0.12, 0.14, side, skin),
                        blob(poll - 0.3 * side, poll + 0.3 * side, 0.05, 0.05, ray, skin),
                        blob(poll - 0.2 * down, poll + down, 0.2, 0.2, side, skin),
                    ]
                )
        return None

    def light(self, t_s: float) -> float:
        """What it multiplies the barn's light by."""
        share = self.share(t_s)
        if self.name == "lights_on":
            return 0.25 if share < 0.5 else 1.0
        if self.name == "cloud" and 0 < share < 1:
            return float(1 - 0.6 * min(4 * min(share, 1 - share), 1))
        return 1.0

    def paint(self, t_s: float, luma: Array) -> Array:
        """What it does at the lens."""
        if not 0 <= self.share(t_s) <= 1:
            return luma
        height, width = luma.shape
        dice, rng = self.dice, np.random.default_rng(int(t_s * 1000 + self.dice[0] * 1e6))
        if self.name == "shake":
            dx, dy = rng.normal(0, (0.003 + 0.012 * dice[1]) * width, 2)
            shift = np.array([[1, 0, dx], [0, 1, dy]])
            return cv2.warpAffine(luma, shift, (width, height), borderMode=cv2.BORDER_REFLECT)
        if self.name not in ("moths", "web", "rain"):
            return luma
        glare = np.zeros((180, 320), np.uint8)
        if self.name == "moths":
            for moth in dice.reshape(4, 4):
                at = [
                    0.5 + 0.6 * np.sin(t * (0.5 + 3 * moth[:2]) + 9 * moth[2:])
                    for t in (t_s, t_s + 0.04)
                ]
                a, b = (np.array(at) * (320, 180)).astype(int).tolist()
                cv2.line(glare, a, b, (200,), int(2 + 14 * moth[0] ** 2))
        elif self.name == "web":
            for thread in dice.reshape(4, 4):
                sag = 14 * np.sin(t_s * (1 + 2 * thread[0])) * np.sin(0.7 * t_s)
                ends = [[0, 180 * thread[1]], [320 * thread[2], 180 * thread[3] + sag], [320, 90]]
                cv2.polylines(glare, [np.array(ends, np.int32)], False, (110,), 3)
        else:
            for x, y in rng.integers(0, (320, 180), (int(20 + 100 * dice[1]), 2)).tolist():
                cv2.line(glare, (x, y), (x + 2, y + 14), (90,))
        return cv2.add(luma, cv2.resize(cv2.blur(glare, (3, 3)), (width, height)))


def _person(at: Array, t_s: float, skin: Array) -> Solids:
    hip, neck = at + 0.9 * UP, at + 1.5 * UP
    parts = [
        blob(hip - 0.15 * UP, neck + 0.05 * UP, 0.24, 0.15, _NORTH, skin),
        blob(neck, neck + 0.28 * UP, 0.1, 0.1, _NORTH, coat(0.5)),
    ]
    for side in (-1, 1):
        swing = side * 0.35 * np.sin(6 * t_s) * _EAST
        parts.append(tube(hip, at + swing + 0.1 * side * _NORTH, (0.1, 0.06), _NORTH, skin))
        shoulder = neck + 0.24 * side * _NORTH
        parts.append(tube(shoulder, shoulder - 0.65 * UP - swing, (0.06, 0.04), _NORTH, skin))
    return join(parts)


def _climber(at: Array, t_s: float, skin: Array) -> Solids:
    turn, into_s = divmod(t_s, _CLIMBS_EVERY_S)
    rng = np.random.default_rng(int(turn))
    start_s, hold_s, pitch, neck = rng.uniform((2.5, 2.5, 0.7, -0.2), (3.5, 4.5, 0.9, 0.3))
    up = np.clip(min(into_s - start_s, start_s + hold_s + 1.5 - into_s) / 0.75, 0, 1)
    up = up * up * (3 - 2 * up)
    cow = _posed_cow(at[0] - 1 + up, at[1], pitch * up, 0.3 + neck * up, tuple(skin))
    bale = at + 0.7 * UP
    return join([cow, blob(bale, bale + 2 * _EAST, 0.45, 0.7, _NORTH, coat(0.5))])


@lru_cache(maxsize=1)  # she holds each pose for many frames, and one costs more than a picture
def _posed_cow(x: float, y: float, rear: float, neck: float, skin: tuple[float, ...]) -> Solids:
    pose = REST | {"x": x, "y": y, "rear": rear, "neck": neck}
    build = Build(1, 1, np.array(skin), False)
    return flesh({name: np.array([value]) for name, value in pose.items()}, build).at(0)

"""The ray caster's two inner loops."""

import math

import numba
import numpy as np

from byre_shared.arrays import Array

#: The side of the cube of noise that coats and floors are cut from.
NOISE_SIDE = 32


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def cast(
    rays: Array, eyes: Array, frames: Array, tapers: Array, boxes: Array, depth: Array, hit: Array
) -> None:
    """Keeps the nearest solid along each of the (3, height, width) rays in `depth` and `hit`.

    `frames[i]` takes a direction to where solid i is a unit sphere or tube, and `eyes[i]` is
    the rays' origin there. All is float32, and the inner loop has no branch, so it vectorises.
    """
    zero, one, near = np.float32(0), np.float32(1), np.float32(0.05)
    for i in range(len(eyes)):
        ox, oy, oz = eyes[i]
        (m0, m1, m2), (m3, m4, m5), (m6, m7, m8) = frames[i, 0], frames[i, 1], frames[i, 2]
        # Both shapes are y² + z² + bulge x² - 2 taper x = 1.
        taper = zero if tapers[i] > 1 else tapers[i]
        bulge = one if tapers[i] > 1 else -taper * taper
        left, right = boxes[i, 0], boxes[i, 2]
        for v in range(boxes[i, 1], boxes[i, 3]):
            xs, ys, zs = rays[0, v, left:right], rays[1, v, left:right], rays[2, v, left:right]
            depths, hits = depth[v, left:right], hit[v, left:right]
            for u in range(right - left):
                dx = m0 * xs[u] + m1 * ys[u] + m2 * zs[u]
                dy = m3 * xs[u] + m4 * ys[u] + m5 * zs[u]
                dz = m6 * xs[u] + m7 * ys[u] + m8 * zs[u]
                a = dy * dy + dz * dz + bulge * dx * dx
                b = oy * dy + oz * dz + (bulge * ox - taper) * dx
                c = oy * oy + oz * oz + (bulge * ox - taper - taper) * ox - one
                square = b * b - a * c
                t = (-b - np.sqrt(max(square, zero))) / a
                met = (square > zero) & (t > near) & (t < depths[u]) & (abs(ox + t * dx) <= one)
                depths[u] = t if met else depths[u]
                hits[u] = np.int32(i) if met else hits[u]


@numba.njit(cache=True, fastmath=True, inline="always")
def _noise(cube: Array, x: float, y: float, z: float) -> float:
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    x, y, z = x - i, y - j, z - k
    i, j, k = i & (NOISE_SIDE - 1), j & (NOISE_SIDE - 1), k & (NOISE_SIDE - 1)
    total = 0.0
    for di in range(2):
        near = cube[i + di, j, k] * (1 - z) + cube[i + di, j, k + 1] * z
        far = cube[i + di, j + 1, k] * (1 - z) + cube[i + di, j + 1, k + 1] * z
        total += (near * (1 - y) + far * y) * (x if di else 1 - x)
    return total


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    rays: Array,
    eyes: Array,
    frames: Array,
    tapers: Array,
    radii: Array,
    coats: Array,
    cube: Array,
    light: Array,
    depth: Array,
    hit: Array,
    out: Array,
) -> Array:
    """Paints each hit pixel of `out`, and returns how many pixels each solid shows.

    `light` is the sky's strength, a vector towards the sun, and the camera's lamp at 1 m.
    """
    shown = np.zeros(len(eyes), np.int32)
    for v in range(hit.shape[0]):
        for u in range(hit.shape[1]):
            i = hit[v, u]
            if i < 0:
                continue
            shown[i] += 1
            m, t, skin = frames[i], depth[v, u], coats[i]
            x, y, z = rays[0, v, u], rays[1, v, u], rays[2, v, u]
            px = eyes[i, 0] + t * (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z)
            py = eyes[i, 1] + t * (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z)
            pz = eyes[i, 2] + t * (m[2, 0] * x + m[2, 1] * y + m[2, 2] * z)
            along = px if tapers[i] > 1 else -tapers[i]
            nx = m[0, 0] * along + m[1, 0] * py + m[2, 0] * pz
            ny = m[0, 1] * along + m[1, 1] * py + m[2, 1] * pz
            nz = m[0, 2] * along + m[1, 2] * py + m[2, 2] * pz
            size = 1 / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-12)
            lit = (
                light[0] * (0.62 + 0.38 * nz * size)
                + max((nx * light[1] + ny * light[2] + nz * light[3]) * size, 0)
                + light[4] * (0.25 - 0.75 * (nx * x + ny * y + nz * z) * size) / (t * t + 2)
            )
            px, py = px * radii[i, 0] + skin[5], py * radii[i, 1] + skin[6]
            pz = pz * radii[i, 2] + skin[7]
            grain = _noise(cube, px * 11, py * 9, pz * 6) - 0.5
            tone = skin[0]
            if skin[1] != tone:
                patch = _noise(cube, px * skin[3], py * skin[3], pz * skin[3]) + 0.12 * grain
                tone += (skin[1] - tone) * min(max((patch - skin[2]) * 25, 0), 1)
            out[v, u] = tone * lit * (1 + 2 * skin[4] * grain)
    return shown

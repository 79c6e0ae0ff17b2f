"""One pyramid level: warp, linearise and solve, over and over.

The steps before the solver stream down the image through rings of a few rows, which stay in cache.
"""

from facepad.flow.kernels.features import along_x, along_y, differentiate, rows_around, smooth
from facepad.flow.kernels.jit import FLUSH_DENORMALS, float_mode, kernel, routine, set_float_mode
from facepad.flow.kernels.planes import Planes, clamp, replicate_edges, row, shape
from facepad.flow.kernels.simd import (
    LANES,
    Pointer,
    advance,
    broadcast,
    keep,
    lane_numbers,
    load,
    sqrt,
    store,
)
from facepad.flow.kernels.sor import (
    COEFFICIENTS,
    OMEGA,
    Offsets,
    add_increment,
    pack_row,
    relax,
)
from facepad.flow.kernels.warp import warp_row

EPSILON = 1e-6
DAMPING = 0.05  # times alpha

_RING = 5  # rows under a five-tap filter

Rings = tuple[Planes, Planes, Planes, Planes, Planes, Planes]


def ring_shapes(channels: int, width: int) -> list[tuple[int, int, int]]:
    """The shapes of `refine`'s rings."""
    return [
        shape(1, channels, width),  # warped minus first
        shape(_RING, channels, width),  # the same, smoothed along x
        shape(_RING, channels, width),  # and along y: the temporal derivative
        shape(_RING, channels, width),  # the blend of both images
        shape(LANES + 1, COEFFICIENTS, width),
        shape(1, 1, LANES * LANES),  # a transposed block
    ]


@routine
def _smooth_row(source: Pointer, target: Pointer, channels: int, pitch: int, width: int) -> None:
    for c in range(channels):
        replicate_edges(advance(source, c * pitch), width)
    for c in range(channels):
        for x in range(c * pitch, c * pitch + width, LANES):
            store(target, x, smooth(along_x(source, x)))


@routine
def _blend_row(smoothed: Planes, change: Planes, width: int, y: int, temporal: Planes, blend: Planes) -> None:
    """With A and B the smoothed first and warped features, write B - A and 0.4 A + 0.6 B."""
    height, channels, pitch = smoothed.shape
    rows, first = rows_around(change, y, height, _RING), row(smoothed, y)
    temporal_row, blend_row = row(temporal, y % _RING), row(blend, y % _RING)
    for c in range(channels):
        for x in range(c * pitch, c * pitch + width, LANES):
            difference = smooth(along_y(rows, x))
            store(temporal_row, x, difference)
            store(blend_row, x, load(first, x) + 0.6 * difference)
        replicate_edges(advance(blend_row, c * pitch), width)


@routine
def _edge_row(trial: Planes, width: int, y: int, alpha: float, edges: Pointer) -> None:
    """Write alpha times the robust weight of the flow's gradient."""
    height, _, pitch = trial.shape
    here, below = row(trial, y), row(trial, clamp(y + 1, height))
    for x in range(0, width, LANES):
        u, v, columns = load(here, x), load(here, pitch + x), lane_numbers() + x
        ux, vx = load(here, x + 1) - u, load(here, pitch + x + 1) - v
        uy, vy = load(below, x) - u, load(below, pitch + x) - v
        energy = keep(columns < width - 1, ux * ux + vx * vx) + (EPSILON + uy * uy + vy * vy)
        store(edges, x, keep(columns < width, (0.5 * alpha) / sqrt(energy)))


@routine
def _system_row(
    temporal: Planes,
    blend: Planes,
    flow: Planes,
    trial: Planes,
    width: int,
    y: int,
    alpha: float,
    ring: Planes,
) -> None:
    """Write row y of the linear system, whose edge weights are already in the ring."""
    height, _, pitch = flow.shape
    channels = blend.shape[1]
    rows, temporal_row = rows_around(blend, y, height, _RING), row(temporal, y % _RING)
    here, above, below = row(flow, y), row(flow, clamp(y - 1, height)), row(flow, clamp(y + 1, height))
    target, edges_above = row(ring, y % LANES), row(ring, (y - 1) % LANES if y else LANES)
    share = 0.5 / channels
    for x in range(0, width, LANES):
        u, v = load(here, x), load(here, pitch + x)
        p, q = load(row(trial, y), x) - u, load(row(trial, y), pitch + x) - v
        xx = xy = yy = xt = yt = broadcast(0.0)
        for c in range(channels):
            i = c * pitch + x
            ix, iy = differentiate(along_x(rows[2], i)), differentiate(along_y(rows, i))
            it = load(temporal_row, i)
            residual = it + ix * p + iy * q
            weight = share / sqrt(residual * residual + EPSILON)
            wx, wy = weight * ix, weight * iy
            xx, xy, yy, xt, yt = xx + wx * ix, xy + wx * iy, yy + wy * iy, xt + wx * it, yt + wy * it
        columns = lane_numbers() + x
        e, left, up = load(target, x), load(target, x - 1), load(edges_above, x)
        right, down = keep(columns < width - 1, e), e * (1.0 if y < height - 1 else 0.0)
        diagonal = DAMPING * alpha + left + up + right + down
        inside = columns < width
        store(target, pitch + x, keep(inside, xy))
        store(target, 2 * pitch + x, keep(inside, OMEGA / (xx + diagonal)))
        store(target, 3 * pitch + x, keep(inside, OMEGA / (yy + diagonal)))
        for c, centre, data in ((0, u, xt), (1, v, yt)):
            i = c * pitch + x
            pull = left * (load(here, i - 1) - centre) + right * (load(here, i + 1) - centre)
            pull = pull + up * (load(above, i) - centre) + down * (load(below, i) - centre)
            store(target, 4 * pitch + i, keep(inside, pull - data))


@kernel
def refine(
    first: Planes,
    smoothed: Planes,
    second: Planes,
    width: int,
    alpha: float,
    warps: int,
    inner: int,
    sweeps: int,
    flow: Planes,
    spare: Planes,
    grid: Planes,
    rings: Rings,
    offsets: Offsets,
) -> None:
    """Improve `flow` (height, 2, pitch) in place, from the features of both images at one level.

    `spare` is shaped like `flow` if `inner` > 1. The grid and the rings must have started as zeros.
    """
    height, channels, pitch = first.shape
    warped, change, temporal, blend, ring, block = rings
    # Increments decay geometrically into flat regions, and x86 is slow on the denormals they become.
    mode = float_mode()
    set_float_mode(mode | FLUSH_DENORMALS)
    for step in range(warps * inner):
        # An inner iteration repeats the warp, which costs less than keeping whole planes of it.
        trial = spare if step % inner else flow
        for ahead in range(height + LANES + 3):
            if ahead < height:
                warp_row(first, second, flow, width, ahead, row(warped, 0))
                _smooth_row(row(warped, 0), row(change, ahead % _RING), channels, pitch, width)
            if 0 <= ahead - 2 < height:
                _blend_row(smoothed, change, width, ahead - 2, temporal, blend)
            y = ahead - 4
            if 0 <= y < height:
                _edge_row(trial, width, y, alpha, row(ring, y % LANES))
                _system_row(temporal, blend, flow, trial, width, y, alpha, ring)
            if y >= 0:
                pack_row(ring, y, height, grid, offsets)
        relax(grid, height, sweeps)
        add_increment(grid, flow, spare if (step + 1) % inner else flow, row(block, 0), offsets)
    set_float_mode(mode)

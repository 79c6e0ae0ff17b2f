"""Warp the second image's features by the flow, one row at a time."""

from facepad.flow.kernels.jit import inline, routine
from facepad.flow.kernels.planes import MARGIN, Planes, clamp, row
from facepad.flow.kernels.simd import (
    LANES,
    Pointer,
    Vector,
    advance,
    broadcast,
    every,
    floor,
    gather,
    keep,
    lane_numbers,
    load,
    magnitude,
    store,
)

Weights = tuple[Vector, Vector, Vector]


@inline
def _tent(offset: Vector) -> Weights:
    """Linear interpolation weights of the pixels at -1, 0 and 1, for an offset in [-1, 1]."""
    after = keep(offset >= 0.0, offset)
    return after - offset, 1.0 - magnitude(offset), after


@inline
def _blend(line: Pointer, x: int, weights: Weights) -> Vector:
    return weights[0] * load(line, x - 1) + weights[1] * load(line, x) + weights[2] * load(line, x + 1)


@inline
def _nearest(shift: float, limit: int) -> int:
    """The nearest whole shift; 0 for one that is beyond the limit or NaN."""
    return int(shift + (limit + 0.5)) - limit if abs(shift) < limit else 0


@routine
def warp_row(first: Planes, second: Planes, flow: Planes, width: int, y: int, target: Pointer) -> None:
    """Write row y of warped `second` minus `first`, or 0 where the flow leaves the image."""
    height, channels, pitch = first.shape
    own, us, vs = row(first, y), row(flow, y), advance(row(flow, y), pitch)
    for x in range(0, width, LANES):
        u, v, columns = load(us, x), load(vs, x), lane_numbers() + x
        # The flow is compared with whole numbers: x + u would round a small u away at the far edges.
        inside = (u >= 0.0 - columns) & (u <= (width - 1) - columns) & (v >= -y) & (v <= height - 1 - y)
        inside = inside & (columns < width)
        middle = clamp(x + LANES // 2, width)
        shift_x, shift_y = _nearest(us[middle], width), _nearest(vs[middle], height)
        rest_x, rest_y = keep(inside, u - shift_x), keep(inside, v - shift_y)
        source_x = x + shift_x
        if -MARGIN < source_x < width and every((magnitude(rest_x) <= 1.0) & (magnitude(rest_y) <= 1.0)):
            # Smooth flow: all lanes lie within a pixel of one shift, so nine plain loads replace gathers.
            across, down = _tent(rest_x), _tent(rest_y)
            above = advance(row(second, clamp(y + shift_y - 1, height)), source_x)
            level = advance(row(second, clamp(y + shift_y, height)), source_x)
            below = advance(row(second, clamp(y + shift_y + 1, height)), source_x)
            for c in range(channels):
                start = c * pitch
                value = (
                    down[0] * _blend(above, start, across)
                    + down[1] * _blend(level, start, across)
                    + down[2] * _blend(below, start, across)
                )
                store(target, start + x, keep(inside, value - load(own, start + x)))
        else:
            # Lanes outside the image read pixel (0, 0); the next column may be margin, with weight 0.
            left, top = keep(inside, columns + floor(u)), keep(inside, y + floor(v))
            bottom = top + keep(top < height - 1, broadcast(1.0))
            right_share, bottom_share = u - floor(u), v - floor(v)
            for c in range(channels):
                start = c * pitch
                plane = advance(row(second, 0), start)
                upper = _sample(plane, left, top, channels * pitch, right_share)
                lower = _sample(plane, left, bottom, channels * pitch, right_share)
                value = upper + bottom_share * (lower - upper)
                store(target, start + x, keep(inside, value - load(own, start + x)))


@inline
def _sample(plane: Pointer, columns: Vector, rows: Vector, step: int, right_share: Vector) -> Vector:
    left = gather(plane, columns, rows, step)
    return left + right_share * (gather(advance(plane, 1), columns, rows, step) - left)

"""Liu's flow for a pair or a sequence of frames: input checks, and the sharing of work among threads.

C. Liu, "Beyond Pixels", MIT thesis, 2009, appendix A, in the variant whose numbers pyflow produces.
"""

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

from facepad.flow.parameters import Parameters, checked_count
from facepad.flow.pyramid import Level, Pyramid, plan_levels
from facepad.flow.solver import Solver

Image = NDArray[np.uint8]
Flow = NDArray[np.float32]

# The kernels hold pixel coordinates in float32, which is exact up to here.
_LONGEST_SIDE = 2**24 - 64


def liu(
    first: Image,
    second: Image,
    *,
    alpha: float = Parameters.alpha,
    ratio: float = Parameters.ratio,
    min_width: int = Parameters.min_width,
    n_outer: int = Parameters.n_outer,
    n_inner: int = Parameters.n_inner,
    n_sor: int = Parameters.n_sor,
) -> Flow:
    """The flow (u, v) in pixels, float32 (H, W, 2), such that first[y, x] ≈ second[y + v, x + u].

    The images are uint8: RGB (H, W, 3), or grey (H, W) or (H, W, 1). `alpha` weighs smoothness.
    The pyramid shrinks by `ratio` towards `min_width`. Level k is warped `n_outer` + k times; each
    warp reweights `n_inner` times, with `n_sor` + 3k solver sweeps. Bad input raises ValueError.
    """
    parameters = Parameters(alpha, ratio, min_width, n_outer, n_inner, n_sor)
    return _flows((first, second), parameters, threads=1)[0]


def liu_sequence(
    frames: Image | Sequence[Image],
    *,
    alpha: float = Parameters.alpha,
    ratio: float = Parameters.ratio,
    min_width: int = Parameters.min_width,
    n_outer: int = Parameters.n_outer,
    n_inner: int = Parameters.n_inner,
    n_sor: int = Parameters.n_sor,
    threads: int | None = None,
) -> Flow:
    """`liu` of each frame and the next, float32 (T - 1, H, W, 2), from T frames along the first axis.

    By default it uses every core that the process may use. The result does not depend on `threads`.
    """
    parameters = Parameters(alpha, ratio, min_width, n_outer, n_inner, n_sor)
    return _flows(
        frames, parameters, _usable_cores() if threads is None else checked_count("threads", threads)
    )


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _checked_image(frame: object) -> Image:
    """A (H, W, colours) view of the frame."""
    image = np.asarray(frame)
    if image.dtype != np.uint8:
        raise ValueError(f"images must be uint8, got {image.dtype}")
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (1, 3)):
        raise ValueError(f"images must have shape (H, W), (H, W, 1) or (H, W, 3), got {image.shape}")
    if image.size == 0:
        raise ValueError(f"images must not be empty, got shape {image.shape}")
    if max(image.shape) > _LONGEST_SIDE:
        raise ValueError(f"an image's sides must be at most {_LONGEST_SIDE}, got shape {image.shape}")
    return image if image.ndim == 3 else image[:, :, None]


def _common_shape(frames: Image | Sequence[Image]) -> tuple[int, ...]:
    if len(frames) == 0:
        raise ValueError("frames must not be empty")
    shape = _checked_image(frames[0]).shape
    for index, frame in enumerate(frames):
        if (other := _checked_image(frame).shape) != shape:
            raise ValueError(f"images must have the same shape: image 0 is {shape}, image {index} is {other}")
    return shape


def _flows(frames: Image | Sequence[Image], parameters: Parameters, threads: int) -> Flow:
    height, width, colours = _common_shape(frames)
    out = np.empty((len(frames) - 1, height, width, 2), np.float32)
    levels = plan_levels(height, width, parameters)
    threads = min(threads, len(out))
    if threads == 1:
        _solve_in_turn(frames, levels, colours, parameters, out)
    elif threads > 1:
        _solve_on_threads(frames, levels, colours, parameters, out, threads)
    return out


def _solve_in_turn(
    frames: Image | Sequence[Image], levels: list[Level], colours: int, parameters: Parameters, out: Flow
) -> None:
    solver = Solver(levels, colours, parameters)
    previous, current = Pyramid(levels, colours), Pyramid(levels, colours)
    for index, frame in enumerate(frames):
        current.fill(_checked_image(frame))
        if index > 0:
            solver.solve(previous, current, out[index - 1])
        previous, current = current, previous


def _solve_on_threads(
    frames: Image | Sequence[Image],
    levels: list[Level],
    colours: int,
    parameters: Parameters,
    out: Flow,
    threads: int,
) -> None:
    # One pair more than there are threads is under way, so that a thread that finishes finds work.
    pyramids = [Pyramid(levels, colours) for _ in range(min(threads + 2, len(frames)))]
    solvers: SimpleQueue[Solver] = SimpleQueue()
    for _ in range(threads):
        solvers.put(Solver(levels, colours, parameters))

    def prepare(index: int, frame: Image) -> Pyramid:
        pyramid = pyramids[index % len(pyramids)]
        pyramid.fill(_checked_image(frame))
        return pyramid

    def solve(first: Future[Pyramid], second: Future[Pyramid], flow: Flow) -> None:
        solver = solvers.get()
        try:
            # The pool starts tasks in order, so both pyramids are done or running: no deadlock.
            solver.solve(first.result(), second.result(), flow)
        finally:
            solvers.put(solver)

    with ThreadPoolExecutor(threads, thread_name_prefix="flow") as pool:
        pending: deque[Future[None]] = deque()
        previous = None
        for index, frame in enumerate(frames):
            if len(pending) == len(pyramids) - 1:
                pending.popleft().result()  # the last user of the pyramid that this frame overwrites
            current = pool.submit(prepare, index, frame)
            if previous is not None:
                pending.append(pool.submit(solve, previous, current, out[index - 1]))
            previous = current
        for pair in pending:
            pair.result()

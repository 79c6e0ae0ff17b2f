"""Time Liu's flow on real clips, against a baseline measured in the same run.

Usage: python benchmarks/flow.py CLIP...
"""

import argparse
import contextlib
import importlib
import importlib.util
import os
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.flow import liu, liu_sequence

Frames = NDArray[np.uint8]

# (width, height, grey)
CASES = [(256, 256, False), (128, 128, False), (64, 64, False), (256, 256, True), (640, 480, False)]
# pyflow's time over Farneback's, measured on 256x256 RGB faces on a Zen 5 core.
PYFLOW_PER_FARNEBACK = 76
BASELINE_PAIRS = 2  # of each clip: pyflow takes seconds for one
HAS_PYFLOW = importlib.util.find_spec("pyflow") is not None


def read_clip(path: Path, count: int) -> list[Frames]:
    with av.open(str(path)) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), count)]
    if len(frames) < 2:
        sys.exit(f"{path} has fewer than two frames")
    return [np.asarray(frame, np.uint8) for frame in frames]


def fit(frames: list[Frames], width: int, height: int, grey: bool) -> Frames:
    """The central crop with the target's proportions, resized: (T, height, width, 1 or 3)."""
    rows, columns = frames[0].shape[:2]
    scale = min(rows / height, columns / width)
    top, left = int(rows - height * scale) // 2, int(columns - width * scale) // 2
    crops = [frame[top : rows - top, left : columns - left] for frame in frames]
    resized = [cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA) for crop in crops]
    return np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)[..., None] if grey else frame for frame in resized])


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """pyflow prints its progress from C++, past sys.stdout."""
    sys.stdout.flush()
    saved = os.dup(1)
    with Path(os.devnull).open("w") as sink:
        os.dup2(sink.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def best_ms(work: Callable[[], object], repeats: int, clock: Callable[[], float] = time.process_time) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return 1000 * min(times)


def baseline_ms(frames: Frames, repeats: int) -> float:
    """pyflow's time for one pair, or an estimate of it from Farneback's flow in grey."""
    grey = frames.shape[3] == 1
    if HAS_PYFLOW:
        flow = importlib.import_module("pyflow").coarse2fine_flow
        pairs = list(pairwise(frames[: BASELINE_PAIRS + 1] / 255))
        with silenced():
            total = best_ms(lambda: [flow(*pair, 0.012, 0.75, 20, 7, 1, 30, int(grey)) for pair in pairs], 1)
        return total / len(pairs)
    greys = list(pairwise(frame if grey else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames))
    out = np.zeros((*frames.shape[1:3], 2), np.float32)
    total = best_ms(
        lambda: [cv2.calcOpticalFlowFarneback(a, b, out, 0.5, 3, 15, 3, 5, 1.2, 0) for a, b in greys], repeats
    )
    return PYFLOW_PER_FARNEBACK * total / len(greys)


def measure(frames: Frames, repeats: int) -> list[float]:
    """Milliseconds a pair: the baseline, `liu`, and `liu_sequence` on one core and on all."""
    totals = [
        best_ms(lambda: [liu(*pair) for pair in pairwise(frames)], repeats),
        best_ms(lambda: liu_sequence(frames, threads=1), repeats),
        best_ms(lambda: liu_sequence(frames), repeats, time.perf_counter),
    ]
    return [baseline_ms(frames, repeats), *(total / (len(frames) - 1) for total in totals)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, metavar="CLIP")
    parser.add_argument("--frames", type=int, default=17, help="frames from the start of each clip")
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    arguments = parser.parse_args()
    clips = [read_clip(path, arguments.frames) for path in arguments.clips]
    cv2.setNumThreads(1)
    liu(*fit(clips[0][:2], 64, 64, grey=False))  # loads or compiles the kernels

    baseline = "pyflow" if HAS_PYFLOW else f"{PYFLOW_PER_FARNEBACK} x Farneback"
    print("Milliseconds a pair (speed over the baseline). CPU time, except wall time for all cores.\n")
    print(f"| Frames | {baseline} | `liu` | `liu_sequence`, 1 core | `liu_sequence`, all cores |")
    print("|---|---|---|---|---|")
    for width, height, grey in CASES:
        times = [measure(fit(clip, width, height, grey), arguments.repeats) for clip in clips]
        base, *ours = np.mean(times, axis=0)
        cells = " | ".join(f"{ms:.1f} ({base / ms:.0f}×)" for ms in ours)
        print(f"| {width}×{height} {'grey' if grey else 'RGB'} | {base:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

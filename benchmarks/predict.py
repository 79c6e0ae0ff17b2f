"""A warm detector's time, beside the length of the clips.

python benchmarks/predict.py EXPORT CLIP...
"""

import argparse
import time
from pathlib import Path

from facepad.detector import Detector
from facepad.frames.decoding import decode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    options = parser.parse_args()
    detector = Detector(options.export)
    detector.predict(options.clips[0])
    for clip in options.clips:
        times = [frame.time for frame in decode(clip)]
        length = times[-1] * len(times) / (len(times) - 1)
        start = time.perf_counter()
        verdict = detector.predict(clip)
        taken = time.perf_counter() - start
        print(f"{clip.name}: {taken:.1f} s for {length:.1f} s, {length / taken:.2f}× real time. {verdict.reason}")


if __name__ == "__main__":
    main()

"""A verdict's time, decoding and face finding included, through the class and the command, beside a peer.

OMP_NUM_THREADS=1 taskset -c 0 python benchmarks/predict.py EXPORT... --samples FILE... [--peer COMMAND]

The peer's command is run with the stills after it. It must end by printing its warm milliseconds for each.
"""

import argparse
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from facepad.detector import Detector
from facepad.frames.decoding import decode, is_single_still

ROUNDS = 4
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"


def seconds_for(detector: Detector, sample: Path) -> float:
    start = time.perf_counter()
    detector.predict(sample)
    return time.perf_counter() - start


def first_verdict(export: Path, sample: Path) -> str:
    """A fresh `facepad predict`: its time from start to exit, and its peak memory."""
    command = [sys.executable, "-c", f"{PEAK}; from facepad.cli.main import main; main()", "predict", export, sample]
    start = time.perf_counter()
    kilobytes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1]
    return f"{time.perf_counter() - start:.2f} s and {int(kilobytes) / 1000:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", type=Path, nargs="+")
    parser.add_argument("--samples", type=Path, nargs="+", required=True)
    parser.add_argument("--peer")
    options = parser.parse_args()
    stills = [sample for sample in options.samples if is_single_still(sample)]
    detectors = {export.name: Detector(export) for export in options.exports}
    rounds: dict[str, list[list[float]]] = defaultdict(list)
    # In turns, so that a machine whose speed drifts slows all alike. The best round of each counts.
    for _ in range(ROUNDS if stills else 0):
        if options.peer:
            said = subprocess.run([*shlex.split(options.peer), *stills], capture_output=True, text=True, check=True)
            rounds["peer"].append([float(each) for each in said.stdout.split()[-len(stills) :]])
        for name, detector in detectors.items():
            detector.predict(stills[0])
            rounds[name].append([1000 * seconds_for(detector, still) for still in stills])
    means = {name: float(np.min(its, axis=0).mean()) for name, its in rounds.items()}
    for name, mean in means.items():
        print(f"{name}: {mean:.1f} ms a still" + (f", {mean / means['peer']:.2f}× the peer's" if options.peer else ""))
    for export, detector in zip(options.exports, detectors.values(), strict=True):
        print(f"{export.name}: the command takes {first_verdict(export, options.samples[0])}")
        for clip in (sample for sample in options.samples if sample not in stills):
            length, taken = max(frame.time for frame in decode(clip)), seconds_for(detector, clip)
            print(f"  {clip.name}: {taken:.2f} s for {length:.1f} s, {length / taken:.1f}× real time", flush=True)


if __name__ == "__main__":
    main()

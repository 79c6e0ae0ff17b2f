"""A verdict's time, decoding and face finding included, through the class and the command, beside a peer.

OMP_NUM_THREADS=1 taskset -c 0 python benchmarks/predict.py EXPORT... --samples FILE... [--peer COMMAND]

The peer's command is run with the stills after it. It must print its warm milliseconds a still as its last line.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from facepad.detector import Detector
from facepad.frames.decoding import decode, is_single_still

REPEATS = 3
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
    peer = None
    if options.peer and stills:
        said = subprocess.run([*shlex.split(options.peer), *stills], capture_output=True, text=True, check=True)
        print(f"peer: {(peer := float(said.stdout.split()[-1])):.1f} ms a still")
    for export in options.exports:
        print(f"{export.name}: the command takes {first_verdict(export, options.samples[0])}")
        detector = Detector(export)
        detector.predict(options.samples[0])
        if stills:
            times = [1000 * min(seconds_for(detector, still) for _ in range(REPEATS)) for still in stills]
            ratio = f", {statistics.fmean(times) / peer:.2f}× the peer's" if peer else ""
            print(f"  a still: mean {statistics.fmean(times):.1f} ms{ratio}; median {statistics.median(times):.1f}")
        for clip in (sample for sample in options.samples if sample not in stills):
            length, taken = max(frame.time for frame in decode(clip)), seconds_for(detector, clip)
            print(f"  {clip.name}: {taken:.2f} s for {length:.1f} s, {length / taken:.1f}× real time", flush=True)


if __name__ == "__main__":
    main()

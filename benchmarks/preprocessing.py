"""extract, align and flow through Snakemake, beside the usual scripts, in time and in bytes stored.

python benchmarks/preprocessing.py CLIP... [--size 640x480]... [--frames 150]

It needs eight clips or more. Each is first coded again as H.264 at the size, as a benchmark's videos are.
"""

import argparse
import os
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from flow import HAS_PYFLOW, baseline_ms

from facepad.datasets.videos import SPLITS
from facepad.faces.detectors import mtcnn
from facepad.faces.mesh import fit_mesh
from facepad.frames.decoding import decode
from facepad.frames.warping import Window, cut
from facepad.store.hashes import sha256

BASELINE_FRAMES = 6  # of each of three clips: the usual scripts take most of a second for one
PREPROCESS = ["snakemake", "preprocess", "--workflow-profile", "workflow/profiles/default"]
METHODS = ("stack", "gain", "flow_3dcnn")


def code_again(clip: Path, out: Path, width: int, height: int, frames: int) -> int:
    with av.open(str(out), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "20", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height, count = width, height, 0
        for frame in islice(decode(clip), frames):
            image = frame.image()
            scale = min(width / image.shape[1], height / image.shape[0])
            fitted = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else 2)
            top, left = (height - len(fitted)) // 2, (width - fitted.shape[1]) // 2
            bottom, right = height - len(fitted) - top, width - fitted.shape[1] - left
            padded = cv2.copyMakeBorder(fitted, top, bottom, left, right, cv2.BORDER_REPLICATE)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(padded, format="rgb24")))
            count += 1
        container.mux(stream.encode())
    return count


def usual(videos: list[Path], folder: Path) -> tuple[float, float]:
    """Seconds and bytes a frame: MTCNN on every frame, a PNG crop, landmarks, and pyflow between every second."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    detector, seconds, sizes, flows = mtcnn._networks(), [], [], []
    for number, video in enumerate(videos):
        capture, crops = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), []
        for _ in range(BASELINE_FRAMES if number < 3 else 1):
            start = time.process_time()
            image = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB)
            left, top, right, bottom = detector.detect(image)[0][0]
            face = Window(complex(left + right, top + bottom) / 2, max(right - left, bottom - top))
            crops.append(cut(image, face, 256))
            cv2.imwrite(str(folder / "crop.png"), crops[-1][..., ::-1])
            fit_mesh(image, face)
            seconds.append(time.process_time() - start)
            sizes += [(folder / "crop.png").stat().st_size] * (len(crops) == 1)
        flows += [baseline_ms(np.array(crops[::2]), 1) / 2000] if len(crops) > 1 else []
    # The median, because the first frames also load the models.
    return float(np.median(seconds) + np.mean(flows)), float(np.mean(sizes))


def through_snakemake(data: Path, project: Path, cores: list[int]) -> tuple[float, int]:
    """The wall time of `snakemake preprocess` in a new project, and the size of its store."""
    methods = [f"--method={name}" for name in METHODS]
    subprocess.run(
        ["facepad", "init", project, f"--dataset=clips=manifest:{data}", *methods], check=True, capture_output=True
    )
    subprocess.run(["dvc", "repro", "index"], cwd=project, check=True, capture_output=True)
    start = time.perf_counter()
    pin = {"preexec_fn": lambda: os.sched_setaffinity(0, cores), "env": os.environ | {"FACEPAD_STORE": "store"}}
    subprocess.run(PREPROCESS, cwd=project, check=True, capture_output=True, **pin)
    return time.perf_counter() - start, sum(path.stat().st_size for path in project.glob("store/**/*.npz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--size", action="append")
    parser.add_argument("--frames", type=int, default=150)
    options = parser.parse_args()
    if len(set(map(sha256, options.clips))) < len(options.clips):
        parser.error("give different clips: the store would do equal ones once")
    if len(options.clips) < 2 * len(SPLITS):
        parser.error(f"give at least {2 * len(SPLITS)} clips: a project needs one of each label in each split")
    cores, remark = sorted(os.sched_getaffinity(0)), "" if HAS_PYFLOW else " (flow estimated)"
    for size in options.size or ["640x480", "1080x1920"]:
        with tempfile.TemporaryDirectory() as scratch:
            folder, lines, frames = Path(scratch), ["path,subject,label,attack,split"], 0
            for number, clip in enumerate(options.clips):
                frames += code_again(clip, folder / f"{number}.mp4", *map(int, size.split("x")), options.frames)
                # Speed does not depend on the labels, but every split needs both.
                lines.append(f"{number}.mp4,{number},{('live,', 'attack,print')[number % 2]},{SPLITS[number // 2 % 4]}")
            (folder / "manifest.csv").write_text("\n".join(lines))
            baseline, png = usual(sorted(folder.glob("*.mp4")), folder)
            one, stored = through_snakemake(folder, folder / "one", cores[:1])
            two, _ = through_snakemake(folder, folder / "two", cores[:2])
        print(
            f"{size}, {frames} frames: usual {1000 * baseline:.0f} ms a frame{remark}; "
            f"one core {1000 * one / frames:.1f} ms ({baseline * frames / one:.1f}×); "
            f"two cores {1000 * two / frames:.1f} ms ({one / two:.2f}× one); "
            f"store {stored / frames / 1000:.1f} kB a frame, against {png / 1000:.1f} kB of PNG",
            flush=True,
        )


if __name__ == "__main__":
    main()

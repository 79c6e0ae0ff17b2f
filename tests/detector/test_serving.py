"""A detector's inputs, safeguards, streams and threads. Its model takes a bright face for a live one."""

import hashlib
import io
import json
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

from facepad.detector import Detector
from facepad.store import weights

RELEASED = json.loads((Path(__file__).parent / "format1/detector.json").read_text())
MODEL = """<ir_version: 8, opset_import: ["": 17]>
g (float[1, 3, 32, 32] x) => (float[1] y) { y = ReduceMean <axes = [1, 2, 3], keepdims = 0> (x) }"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, content = tmp_path_factory.mktemp("export"), onnx.parser.parse_model(MODEL).SerializeToString()
    (folder / "models/bright").mkdir(parents=True)
    (folder / "models/bright/model.onnx").write_bytes(content)
    # With two frames to a video's score, most stretches have to be scored again.
    settings = {
        "kind": "onnx",
        "file": "m",
        "view": {"size": 32},
        "mean": [100] * 3,
        "std": [20] * 3,
        "scored_frames": 2,
    }
    own = {"method": "bright", "methods": {"bright": settings}, "threshold": 0.5}
    own |= {"files": {"bright": {"model.onnx": hashlib.sha256(content).hexdigest()}}}
    (folder / "detector.json").write_text(json.dumps(RELEASED | own))
    return folder


@pytest.fixture
def detector(folder, monkeypatch):
    monkeypatch.setattr(weights, "_bundles", [])
    return Detector(folder)


@pytest.fixture(scope="module")
def live(portrait):
    return np.ascontiguousarray(portrait[:240, 40:280])


@pytest.fixture(scope="module")
def fake(live):
    return live // 2


def png(image):
    Image.fromarray(image).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_the_same_pixels_get_the_same_verdict_in_any_form_and_no_file_is_made(detector, live, tmp_path, monkeypatch):
    (tmp_path / "a.png").write_bytes(png(live))
    turned = Image.fromarray(np.rot90(live))
    turned.getexif()[0x0112] = 6
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    forms = [tmp_path / "a.png", png(live), bytearray(png(live)), Image.fromarray(live).convert("RGBA"), turned]
    first, *others = detector.predict_many([live, live[None], live[..., ::-1].copy()[..., ::-1], *forms])
    assert {(each.score, each.box) for each in others} == {(first.score, first.box)}
    assert (first.label, first.frames, first.frames_scored, first.faces) == ("bona_fide", 1, 1, 1)
    left, top, width, height = first.box
    # The portrait's nose.
    assert abs(left + width / 2 - 120) < 12 and abs(top + height / 2 - 122) < 15 and 75 < width == height < 125


def test_a_clip_is_the_same_as_a_file_its_bytes_or_an_array(detector, live, write_video, tmp_path):
    clip = np.stack([np.roll(live, step, axis=1) for step in range(12)])
    path = write_video(tmp_path / "a.mp4", clip, fps=10)
    scores = [each.score for each in detector.predict_many([path, path.read_bytes(), clip], fps=10)]
    assert scores == pytest.approx([scores[0]] * 3, abs=1e-6)


def test_bad_content_gets_a_verdict_and_a_wrong_type_an_exception(detector, live):
    for content in (b"", b"no picture", png(live)[:900], np.empty((0, 9, 9, 3), np.uint8)):
        assert (verdict := detector.predict(content)).label is None and verdict.reason
    for array in (live / 255, live[..., 0], np.moveaxis(live, 2, 0)):
        with pytest.raises(ValueError, match="RGB uint8"):
            detector.predict(array)
    with pytest.raises(TypeError, match="not list"):
        detector.predict([live])


def test_threads_share_a_detector(detector, live):
    stills = [np.roll(live, step, axis=1) - live // (step + 3) for step in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector.predict, stills)) == detector.predict_many(stills)


def test_a_good_score_is_not_accepted_on_poor_evidence(folder, detector, live, fake):
    cases = {
        "a face in 1 of the 12 frames": np.stack([live, *[np.zeros_like(live)] * 11]),
        "the stretch from 3.0 to 3.8 s": np.stack([live] * 15 + [fake] * 5),
        "a second face": np.hstack([live, cv2.resize(np.pad(fake, [(15, 15), (15, 15), (0, 0)]), (240, 240))]),
    }
    plain = Detector(folder, safeguards=False)
    for reason, sample in cases.items():
        verdict, unguarded = detector.predict(sample, fps=5), plain.predict(sample, fps=5)
        assert reason in verdict.reason and verdict.score == unguarded.score
        assert (verdict.label, unguarded.label) == ("attack", "bona_fide")
    assert detector.predict(np.stack([live] * 20), fps=5).label == "bona_fide"
    assert Detector(folder, threshold=0.999).predict(live).label == "attack"


def test_a_small_bystander_is_no_rival_and_every_face_can_be_scored(detector, live, fake):
    picture = np.hstack([live, np.pad(cv2.resize(fake, (130, 130)), [(55, 55), (0, 0), (0, 0)])])
    assert detector.predict(picture).label == "bona_fide"
    large, small = detector.predict_faces(picture)
    assert (large.label, small.label, large.faces) == ("bona_fide", "attack", 2) and large.box[0] < 240 < small.box[0]
    assert [each.reason for each in detector.predict_faces(0 * live)] == ["no face was found"]


@pytest.mark.parametrize("names", [("me.png", "print.png", "screen.png"), ("1.png", "2.png", "3.png")])
def test_unrelated_photos_get_a_verdict_each_and_frames_one(detector, live, fake, tmp_path, names):
    for name, image in zip(names, [live, np.roll(fake, 50, axis=1), np.roll(fake, 40, axis=0)], strict=True):
        (tmp_path / name).write_bytes(png(image))
    assert [each.label for each in detector.predict_many(tmp_path)] == ["bona_fide", "attack", "attack"]
    assert detector.predict(tmp_path).label is None
    (frames := tmp_path / "frames").mkdir()
    for step in range(3):
        (frames / f"frame{step}.png").write_bytes(png(np.roll(live, step, axis=1)))
    assert [(each.label, each.frames) for each in detector.predict_many([frames])] == [("bona_fide", 3)]


def test_a_stream_waits_for_evidence_and_remembers_an_attack(detector, live, fake):
    verdicts = list(detector.stream([live] * 10 + [fake] * 5 + [live] * 10, fps=5))
    assert [each.label == "bona_fide" for each in verdicts] == [False] * 4 + [True] * 10 + [False] * 11
    assert "have not passed" in verdicts[0].reason and "from 2.0 to 2.8 s" in verdicts[-1].reason
    assert verdicts[4].score == pytest.approx(detector.predict(np.stack([live] * 5), fps=5).score)


def test_a_stream_copies_its_frames_and_stops_accepting_when_the_face_is_gone(detector, live):
    stream, buffer = detector.stream(fps=3), live.copy()
    for _ in range(2):
        buffer[:] = live
        stream.push(buffer)
        buffer[:] = 0
    assert stream.finish().label == "bona_fide"
    for frame in [live] * 3 + [0 * live] * 3:
        verdict = stream.push(frame)
    assert "no usable face in the last 1 s" in verdict.reason
    with pytest.raises(ValueError, match="later"):
        stream.push(live, time=0)


def test_a_streams_memory_does_not_grow(detector, live):
    stream, held = detector.stream(fps=5), []
    tracemalloc.start()
    for count in (10, 50):
        for _ in range(count):
            stream.push(live)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 50 * 468 * 8 / 2  # Not even the landmarks are kept.

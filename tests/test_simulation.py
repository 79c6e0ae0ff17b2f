from collections import Counter

import numpy as np
import pytest
from PIL import Image

from facepad.datasets.manifest import read_manifest
from facepad.faces.alignment import aligned_landmarks
from facepad.faces.tracking import track_face
from facepad.params.schema import Extract, Filming
from facepad.simulation import takes
from facepad.simulation.domains import DOMAINS, KINDS
from facepad.simulation.puppet import LOWER_LID, LOWER_LIP, UPPER_LID, UPPER_LIP
from facepad.simulation.scenes import puppet_of
from facepad.store.hashes import sha256


@pytest.fixture(scope="module")
def puppet(portrait):
    return puppet_of(portrait)


def openings(points):
    """(2, T): of an eye, and of the mouth."""
    gaps = ((LOWER_LID, UPPER_LID), (LOWER_LIP, UPPER_LIP))
    return np.array([(points[:, lower, 1] - points[:, upper, 1]).mean(axis=1) for lower, upper in gaps])


def test_a_portrait_blinks_speaks_and_turns(tmp_path, write_video, puppet):
    frames = puppet.perform(np.arange(90) / 15, np.random.default_rng(0))
    points = aligned_landmarks(track_face(write_video(tmp_path / "a.mp4", frames), Extract()).landmarks)
    eye, mouth = openings(points)
    nose_off_centre = points[:, 1, 0] - points[:, [234, 454], 0].mean(axis=1)
    # The mesh follows a closing lid only part of the way, so a blink is judged against the open eye's scatter.
    assert np.median(eye) - eye.min() > 6 * np.median(np.abs(eye - np.median(eye)))
    assert np.ptp(mouth) > 0.03 and np.ptp(nose_off_centre) > 0.05


def test_only_bona_fide_and_replay_open_and_close_eyes_and_mouth(tmp_path, puppet):
    clips = {kind: tmp_path / f"{kind}.mp4" for kind in KINDS}
    takes.film_takes(puppet.perform, "a", {"daylight_phone": clips}, Filming())
    tracks = {kind: track_face(path, Extract()) for kind, path in clips.items()}
    assert {len(track.frames) for track in tracks.values()} == {30}
    motion = {kind: openings(aligned_landmarks(track.landmarks)).std(axis=1).sum() for kind, track in tracks.items()}
    assert min(motion.pop("bona_fide"), motion.pop("replay")) > 1.5 * max(motion.values())


def test_the_camera_and_codec_do_not_depend_on_the_class(tmp_path, puppet, monkeypatch):
    """With the media taken away and the same random draws, all five clips must be the same file."""
    monkeypatch.setattr(takes, "_present", lambda kind, scene, times, rng: scene)
    monkeypatch.setattr(takes, "generator", lambda *names: np.random.default_rng(0))
    clips = {kind: tmp_path / f"{kind}.mp4" for kind in KINDS}
    takes.film_takes(puppet.perform, "a", {"dim_laptop": clips}, Filming(seconds=0.5))
    assert len(set(map(sha256, clips.values()))) == 1


def test_simulate_keeps_what_it_could_make_and_adds_to_it(tmp_path, shell, write_video, portrait, puppet):
    (tmp_path / "faces").mkdir()
    Image.fromarray(portrait).save(tmp_path / "faces/eileen $(x).png")
    Image.new("RGB", (99, 99)).save(tmp_path / "faces/wall.png")
    said = shell("facepad", "simulate", "faces", "out", "--seconds", "0.5", cwd=tmp_path, fails=True)
    assert "each file is taken to be a different subject" in said and "wall.png: has no face" in said
    first = read_manifest("", tmp_path / "out/manifest.csv")
    assert Counter(video.domain for video in first) == dict.fromkeys(DOMAINS, 5)
    assert Counter(video.attack for video in first) == {"": 4, "print": 8, "screen_photo": 4, "replay": 4}
    assert {(v.subject, v.simulated_from) for v in first} == {
        ("eileen $(x)", sha256(tmp_path / "faces/eileen $(x).png"))
    }

    write_video(tmp_path / "live.mp4", puppet.perform(np.arange(20) / 30, np.random.default_rng(1)))
    (tmp_path / "live.csv").write_text("path,subject,label\nlive.mp4,007,real\n")
    hashes = []
    for _ in range(2):
        shell("facepad", "simulate", "live.csv", "out", "--seconds", "0.5", "--domains", "1", cwd=tmp_path)
        both = read_manifest("", tmp_path / "out/manifest.csv")
        assert Counter(video.subject for video in both) == {"eileen $(x)": 20, "007": 5}
        hashes.append([sha256(tmp_path / "out" / video.path) for video in both])
    assert hashes[0] == hashes[1]


def test_simulate_never_overwrites_a_real_manifest(tmp_path, shell):
    (tmp_path / "manifest.csv").write_text("path,subject,label\na.mp4,1,live\n")
    assert "were not simulated" in shell("facepad", "simulate", tmp_path, tmp_path, fails=True)

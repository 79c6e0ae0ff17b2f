import csv

import cv2
import numpy as np
import pytest
import skimage.data

from facepad.faces import search, topology, tracking
from facepad.faces.alignment import aligned_landmarks, outline
from facepad.faces.crops import read_crop
from facepad.faces.mesh import fit_mesh
from facepad.faces.tracking import Tracker, track_face
from facepad.faces.tracks import Track
from facepad.faces.views import cut_views, windows
from facepad.features.handcrafted import NUAA_FACE
from facepad.flow.clips import compute_flow
from facepad.frames.warping import cut
from facepad.params.schema import Align, Extract, Flow, FlowView, Request, View
from facepad.store.entries import read_entry

CONTEXT = View(size=224, margin=1.8, aligned=False, stride=3)
ALIGNED = View(size=256, margin=1.0, aligned=True, stride=2)


def error(found, truth):
    """The mean distance, as a share of the outer-eye distance."""
    eyes = np.linalg.norm(truth[..., 33, :] - truth[..., 263, :], axis=-1)
    return np.mean(np.linalg.norm(found - truth, axis=-1).mean(axis=-1) / eyes)


def mesh(image):
    return Tracker(Extract())(np.ascontiguousarray(image))[:, :2]


@pytest.mark.parametrize(
    ("video", "reference"),
    [("bt601.mov", "bt601"), *((f"{n}.mp4", "upright") for n in ("upright", "tagged_90", "tagged_180", "tagged_270"))],
)
def test_landmarks_match_mediapipe(data, video, reference):
    track = track_face(data / "formats" / video, Extract())
    assert error(track.landmarks, np.load(data / "mesh" / f"{reference}.npy")) < 0.01


def test_eyes_lie_on_the_london_sets_pupils(data):
    with (data / "portraits/pupils.csv").open() as file:
        for row in list(csv.DictReader(file))[::5]:
            points = track_face(data / "portraits" / row.pop("file"), Extract()).landmarks[0]
            pupils = np.array(list(row.values()), float).reshape(2, 2)
            eyes = points[[[33, 133, 159, 145], [263, 362, 386, 374]]].mean(axis=1)
            assert np.linalg.norm(eyes - pupils, axis=1).mean() < 0.07 * np.linalg.norm(pupils[0] - pupils[1])


@pytest.mark.parametrize(("video", "faces"), [("no_face.mp4", 0), ("one_pixel.mp4", 0), ("small_face.mkv", 63)])
def test_a_face_is_found_only_where_there_is_one(data, video, faces):
    track = track_face(data / "formats" / video, Extract())
    assert len(track.frames) == faces and not track.boxes


def test_an_upside_down_face_is_followed_the_right_way_up(data):
    track = track_face(data / "formats/upside_down_untagged.mp4", Extract())
    assert error((360, 288) - track.landmarks, np.load(data / "mesh/upright.npy")) < 0.01


def test_the_topology_is_mediapipes(data):
    assert np.array_equal(topology.mirror(), np.load(data / "mesh/mirror.npy"))
    assert topology.edges().shape == (1322, 2)


def test_mirror_partners_are_where_the_mesh_puts_them_in_a_flipped_picture(portrait):
    flipped_back = (320, 0) + (-1, 1) * mesh(portrait[:, ::-1])
    assert error(flipped_back[topology.mirror()], mesh(portrait)) < 0.03


def test_a_lost_face_is_found_again_somewhere_else(tmp_path, write_video, portrait):
    blank = np.full_like(portrait, 128)
    frames = [np.hstack(halves) for halves in [(portrait, blank), (blank, blank), (blank, portrait)] for _ in "abc"]
    track = track_face(write_video(tmp_path / "a.mp4", frames), Extract())
    assert [segment.tolist() for segment in track.segments()] == [[0, 1, 2], [6, 7, 8]]
    assert error(track.landmarks[8] - (320, 0), track.landmarks[2]) < 0.01


def test_a_larger_face_that_enters_is_not_followed(tmp_path, write_video, portrait):
    larger = cv2.resize(portrait[:240, 40:280], (320, 320))
    frames = [np.hstack([portrait, other]) for other in (np.zeros_like(portrait), larger, larger)]
    assert track_face(write_video(tmp_path / "a.mp4", frames), Extract()).landmarks[..., 0].max() < 320


def test_alignment_takes_out_shift_turn_and_size(portrait):
    points = mesh(portrait)
    turn = 2.5 * np.array([[np.cos(0.7), np.sin(0.7)], [-np.sin(0.7), np.cos(0.7)]])
    first, second = aligned_landmarks(np.stack([points, points @ turn + (40, -7)]))
    assert np.abs(first - second).max() < 1e-4
    assert abs(first[33, 1] - first[263, 1]) < 1e-4 and 0.7 < np.abs(first).max() <= 1


def preprocess(folder, video, view):
    track_face(video, Extract()).save(folder / "track.npz")
    cut_views(video, [Request(view, folder / "track.npz", folder / "view.npz")], Align())
    compute_flow(folder / "view.npz", FlowView(view=view, size=view.size), Flow(), folder / "flow.npz")
    with read_entry(folder / "flow.npz") as flow:
        return {frame: flow.array(str(frame)) for frame in flow.array("frames").tolist()}


def test_the_context_view_is_lossless_and_frames_the_face(tmp_path, write_video, portrait):
    video = write_video(tmp_path / "a.mp4", [portrait] * 7)
    track_face(video, Extract()).save(tmp_path / "track.npz")
    cut_views(video, [Request(CONTEXT, tmp_path / "track.npz", tmp_path / "view.npz")], Align())
    with read_entry(tmp_path / "view.npz") as view:
        assert view.array("frames").tolist() == [0, 3, 6]
        crop = read_crop(view, 3)
    (run,) = windows(Track.load(tmp_path / "track.npz", outline), CONTEXT, Align())
    assert np.array_equal(crop, cut(portrait, run[3], 224))
    points = mesh(crop)
    assert np.ptp(points, axis=0).max() == pytest.approx(224 / 1.8, rel=0.03)
    assert (points.min(axis=0) + points.max(axis=0)) / 2 == pytest.approx([112, 112], abs=2)


@pytest.mark.slow
def test_a_still_face_under_noise_does_not_shake(tmp_path, write_video, portrait):
    frames = (portrait + np.random.default_rng(0).normal(0, 3, (30, *portrait.shape))).round().clip(0, 255)
    flows = preprocess(tmp_path, write_video(tmp_path / "a.mp4", frames.astype(np.uint8)), ALIGNED)
    assert len(flows) == 14
    assert np.linalg.norm(list(flows.values()), axis=-1).mean() < 0.1


@pytest.mark.parametrize("fps", [5, 15, 60])
def test_flow_is_the_same_at_any_frame_rate(tmp_path, write_video, portrait, fps):
    """A textured band slides below a still face at 15 pixels a second: 1 pixel a nominal interval."""
    band = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (120, 400, 3), np.uint8), (0, 0), 3)
    band = cv2.normalize(band, None, 0, 255, cv2.NORM_MINMAX)
    moves = (np.float32([[1, 0, 15 * index / fps - 40], [0, 1, 0]]) for index in range(int(0.6 * fps) + 1))
    frames = [np.vstack([portrait[:200], cv2.warpAffine(band, move, (320, 120))]) for move in moves]
    view = View(size=128, margin=2.6, aligned=False, stride=2)
    flows = preprocess(tmp_path, write_video(tmp_path / "a.mp4", frames, fps), view)
    zoom = 128 / (2.6 * np.ptp(mesh(portrait), axis=0).max())
    assert np.median(np.array(list(flows.values()))[:, -15:-3, 30:-30, 0]) == pytest.approx(zoom, rel=0.1)


def test_no_flow_spans_a_loss_of_the_face(tmp_path, write_video, portrait):
    frames = [portrait] * 3 + [np.zeros_like(portrait)] * 2 + [portrait] * 2
    view = View(size=48, margin=1.0, aligned=True, stride=1)
    assert list(preprocess(tmp_path, write_video(tmp_path / "a.mp4", frames), view)) == [0, 1, 5]


def test_a_video_without_a_face_has_empty_views_and_flow(tmp_path, write_video):
    assert preprocess(tmp_path, write_video(tmp_path / "a.mp4", np.zeros((3, 64, 64, 3), np.uint8)), ALIGNED) == {}


@pytest.mark.parametrize("period", [4, 6, 9])
def test_a_face_behind_strong_moire_is_found(portrait, period):
    stripes = 1 + 0.12 * np.cos(2 * np.pi * np.arange(320) / period)[:, None, None]
    assert error(mesh((portrait * stripes).clip(0, 255).astype(np.uint8)), mesh(portrait)) < 0.1


def cropped(folder, picture, view, align):
    """The crop of a still, and the fraction of it that is recorded as padding."""
    cv2.imwrite(str(folder / "a.png"), picture[..., ::-1])
    track_face(folder / "a.png", Extract()).save(folder / "track.npz")
    cut_views(folder / "a.png", [Request(view, folder / "track.npz", folder / "view.npz")], align)
    with read_entry(folder / "view.npz") as entry:
        return read_crop(entry, 0), entry.array("padding").item()


@pytest.mark.parametrize(("distance", "height"), [(0.35, 0.25), (0.526, 0.263)])
def test_a_view_puts_the_eyes_where_it_says(tmp_path, portrait, distance, height):
    marked = portrait.copy()
    for corners in mesh(portrait)[[[33, 133], [263, 362]]]:
        cv2.circle(marked, np.rint(16 * (corners.mean(axis=0) - 0.5)).astype(int), 24, (0, 255, 0), -1, shift=4)
    view = View(size=200, margin=1.0, aligned=True, stride=1, eye_distance=distance, eye_height=height)
    crop = cropped(tmp_path, marked, view, Align())[0].astype(int)
    spots = np.argwhere(crop[..., 1] - crop[..., 0] > 150) / 200
    eyes = [spots[side].mean(axis=0) for side in (spots[:, 1] < 0.5, spots[:, 1] > 0.5)]
    assert np.array(eyes) == pytest.approx(
        np.array([[height, 0.5 - distance / 2], [height, 0.5 + distance / 2]]), abs=0.02
    )


def test_beyond_a_tight_picture_a_crop_is_flat_and_the_fraction_is_recorded(tmp_path, portrait):
    tight, view = portrait[60:180, 100:220], View(size=128, margin=2.5, aligned=False, stride=1)
    crop, padding = cropped(tmp_path, tight, view, Align())
    side = 2.5 * np.ptp(Track.load(tmp_path / "track.npz").landmarks[0], axis=0).max()
    assert padding == pytest.approx(1 - (120 / side) ** 2, abs=0.01) and padding > 0.7
    assert (crop == crop[0, 0]).all(axis=-1).mean() == pytest.approx(padding, abs=0.002)
    assert crop[0, 0] == pytest.approx(tight.mean(axis=(0, 1)), abs=3)
    assert cropped(tmp_path, tight, view, Align(padding="edge"))[0][0].std(axis=0).min() > 10
    assert cropped(tmp_path, portrait, CONTEXT, Align())[1] == 0


@pytest.fixture
def blind_mesh(monkeypatch):
    """A mesh that is never sure of a face, as with a profile."""
    for module in (search, tracking):
        monkeypatch.setattr(module, "fit_mesh", lambda image, face: (fit_mesh(image, face)[0], -9.0))


@pytest.mark.parametrize("view", [CONTEXT, ALIGNED, NUAA_FACE])
def test_a_face_that_the_mesh_does_not_fit_is_cut_by_its_box(tmp_path, portrait, view, request):
    def window():
        cropped(tmp_path, portrait, view, Align())
        return windows(Track.load(tmp_path / "track.npz", outline), view, Align())[0][0]

    by_mesh = window()
    request.getfixturevalue("blind_mesh")
    by_box = window()
    assert not len(Track.load(tmp_path / "track.npz").frames)
    assert abs(by_box.centre - by_mesh.centre) < 0.1 * abs(by_mesh.side)
    assert abs(by_box.side) == pytest.approx(abs(by_mesh.side), rel=0.2)


def test_boxes_give_no_motion(tmp_path, write_video, portrait, blind_mesh):
    assert preprocess(tmp_path, write_video(tmp_path / "a.mp4", [portrait] * 31), ALIGNED) == {}
    with read_entry(tmp_path / "view.npz") as view:
        assert view.array("frames").tolist() == [0, 30]


@pytest.mark.parametrize("name", ["coffee", "rocket", "logo", "hubble_deep_field", "colorwheel"])
def test_no_box_is_found_in_a_picture_of_something_else(name):
    assert search.find_box(np.ascontiguousarray(getattr(skimage.data, name)()[..., :3]), Extract()) is None

"""Augmentation, against what each effect must do to pictures whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.errors import FacepadError
from facepad.experts.readers import CropsReader, FlowReader, FrameReader, LandmarkReader, PairReader, RowReader
from facepad.methods import resolve
from facepad.training.config import Augment
from facepad.training.data import Draw, LabelledDataset
from facepad.training.effects import Augmenter

EFFECTS = ["crop", "erase", "colour", "blur", "compression", "prints", "screens"]
SEEDS = st.integers(0, 1000)


def augmented(example, reader, seed=0, screens_play=True, **settings):
    augmenter, rng = Augmenter(Augment(**settings), reader, screens_play), np.random.default_rng(seed)
    return augmenter(example, augmenter.medium(rng), rng)


@pytest.mark.parametrize("effect", EFFECTS)
def test_an_effect_changes_a_crop_as_its_seed_says(portrait, effect):
    crop, before = portrait[60:156, 110:206], portrait.copy()
    first, again, other = (augmented(crop, FrameReader(), seed, **{effect: 1.0}) for seed in (1, 1, 2))
    assert (first.shape, first.dtype) == (crop.shape, crop.dtype) and np.array_equal(portrait, before)
    assert np.array_equal(first, again) and not np.array_equal(first, other) and not np.array_equal(first, crop)
    assert np.corrcoef(first.ravel(), crop.ravel())[0, 1] > 0.3


@pytest.mark.parametrize("effect", EFFECTS[:-1])
def test_a_still_clip_stays_still(portrait, effect):
    clip = augmented(np.stack([portrait[:64, :64]] * 3), CropsReader(3), **{effect: 1.0})
    assert np.array_equal(clip[0], clip[2])


def test_a_print_holds_still_and_a_screen_plays_unless_movement_is_the_task(portrait):
    clip, points = np.stack([portrait[:64, :64], portrait[100:164, 100:164]]), np.arange(8.0).reshape(2, 2, 2)
    for effect, plays, moves in (("prints", True, False), ("screens", True, True), ("screens", False, False)):
        reader = PairReader(CropsReader(2), LandmarkReader(2, 1))
        parts = augmented((clip, points), reader, screens_play=plays, **{effect: 1.0})
        assert [not np.array_equal(*part) for part in parts] == [moves, moves]


@given(SEEDS)
def test_a_crop_takes_a_depth_map_and_landmarks_along(seed):
    """Red and the map are each pixel's x, so wherever the crop falls they must agree with where a landmark goes."""
    across = np.tile((np.arange(64) + 0.5) / 64, (64, 1)).astype(np.float32)
    image = np.rint(255 * across).astype(np.uint8)[..., None].repeat(3, axis=2)
    reader = PairReader(PairReader(FrameReader(), RowReader()), LandmarkReader(1, 1))
    (image, depth), point = augmented(((image, across), np.zeros((1, 1, 2), np.float32)), reader, seed, crop=1.0)
    assert image[..., 0] / 255 == pytest.approx(depth, abs=0.01)
    assert depth[0, int((point[0, 0, 0] + 1) * 32)] == pytest.approx(0.5, abs=0.02)


@given(SEEDS)
def test_cropped_flow_grows_as_the_picture_does(seed):
    reader, ends = PairReader(FlowReader(1), LandmarkReader(1, 1)), np.array([[[0, 0], [1, 0]]], np.float32)
    flow, ends = augmented((np.ones((1, 64, 64, 2), np.float32), ends), reader, seed, crop=1.0)
    assert flow == pytest.approx(ends[0, 1, 0] - ends[0, 0, 0], rel=0.02)


@given(SEEDS)
def test_erasing_hides_no_more_than_its_share(seed):
    erased = augmented(np.full((64, 64, 3), 9, np.uint8), FrameReader(), seed, erase=1.0, erase_area=0.25)
    assert 0.02 < (erased == 0).mean() <= 0.25


def test_simulated_attacks_are_of_live_faces_and_take_only_attacks_places(splits_for):
    method = resolve({"binary_cnn": {"view": {"size": 32}}}, "quick")["binary_cnn"]
    train, reader = splits_for(method)[0], FrameReader()

    class Marking(Augmenter):
        def __call__(self, example, medium, rng):
            return example.tobytes(), bool(medium)

    plain, marked = (LabelledDataset(reader, train, 1, a) for a in (None, Marking(Augment(screens=1.0), reader, True)))
    live = {crop.tobytes(): group for crop, target, group in (plain[Draw(i)] for i in range(12)) if target}
    for index, target in enumerate(train.targets):
        (content, recaptured), label, group = marked[Draw(index, (0, 0, index))]
        assert (label, recaptured, live[content]) == (target, not target, group)


def test_a_method_without_pixels_refuses_their_effects():
    assert resolve({"gcn": {"augment": {"crop": 0.5, "erase": 1}}}, "paper")
    with pytest.raises(FacepadError, match=r"methods\.flow_3dcnn: augment\.blur changes pixels"):
        resolve({"flow_3dcnn": {"augment": {"blur": 0.5}}}, "paper")

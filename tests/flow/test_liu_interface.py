"""Sequences, threads, input forms, errors and memory."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from facepad.flow import liu, liu_sequence
from facepad.flow.kernels import planes


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def on_a_new_thread(function, *args, **options):
    """A new thread has kept no working memory from earlier calls."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args, **options).result()


@pytest.mark.parametrize("threads", [None, 1, 2, 3, 20])
@pytest.mark.parametrize("n_inner", [1, 2])
def test_a_sequence_equals_its_pairs_bit_for_bit(threads, n_inner):
    frames = noise(9, 31, 53, 3)
    pairs = np.stack([on_a_new_thread(liu, *pair, n_inner=n_inner) for pair in pairwise(frames)])
    flows = liu_sequence(frames, n_inner=n_inner, threads=threads)
    assert flows.shape == (8, 31, 53, 2)
    assert flows.tobytes() == pairs.tobytes()


def test_earlier_calls_leave_no_trace():
    pair = noise(2, 30, 45, 3)
    expected = on_a_new_thread(liu, *pair)
    for other, options in [(noise(2, 30, 45, 3, seed=1), {}), (pair, {"alpha": 1}), (pair[..., 0], {})]:
        earlier = liu(*other, **options)
        copy = earlier.copy()
        assert np.array_equal(liu(*pair), expected)
        assert np.array_equal(earlier, copy)


def test_callers_on_several_threads_do_not_interfere():
    pairs = noise(8, 2, 40, 60, 3)
    with ThreadPoolExecutor(4) as pool:
        flows = list(pool.map(lambda pair: liu(*pair), pairs))
    assert np.array_equal(flows, [liu(*pair) for pair in pairs])


def test_one_frame_has_no_pairs():
    flows = liu_sequence(noise(1, 5, 7, 3))
    assert (flows.shape, flows.dtype) == ((0, 5, 7, 2), np.float32)


def test_grey_forms_and_lists_agree():
    frames = noise(3, 20, 41)
    expected = liu_sequence(frames)
    assert np.array_equal(liu_sequence(frames[..., None]), expected)
    assert np.array_equal(liu_sequence([frames[0], frames[1, ..., None], frames[2]]), expected)


def test_strided_read_only_views_equal_their_copies():
    views = noise(2, 90, 40, 3).transpose(0, 2, 1, 3)[:, ::-1, ::2, ::-1]
    views.flags.writeable = False
    assert np.array_equal(liu(*views), liu(*views.copy()))


def test_numpy_scalars_are_parameters():
    pair = noise(2, 10, 40)
    assert np.array_equal(liu(*pair, ratio=np.float32(0.5), n_sor=np.uint8(255)), liu(*pair, ratio=0.5, n_sor=255))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (np.zeros((8, 8)), np.zeros((8, 8)), "uint8"),
        (noise(8, 8), noise(8, 8).astype(np.int8), "uint8"),
        (None, noise(8, 8), "uint8"),
        (noise(8, 8), noise(8, 9), "same shape"),
        (noise(8, 8, 3), noise(8, 8), "same shape"),
        (noise(8, 8, 4), noise(8, 8, 4), "must have shape"),
        (noise(8), noise(8), "must have shape"),
        (noise(0, 8), noise(0, 8), "empty"),
        (noise(8, 0, 3), noise(8, 0, 3), "empty"),
        (*np.broadcast_to(np.uint8(0), (2, 1, 2**24)), "at most"),
    ],
)
def test_bad_images_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        liu(first, second)
    with pytest.raises(ValueError, match=message):
        liu_sequence([first, first, second])


@pytest.mark.parametrize("frames", [[], noise(0, 8, 8), iter(noise(2, 8, 8)), np.array(0, np.uint8), None])
def test_bad_sequences_are_refused(frames):
    with pytest.raises(ValueError, match="frames must"):
        liu_sequence(frames)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("alpha", value) for value in (0, -1, np.nan, np.inf, 1e-30, "1", None)],
        *[("ratio", value) for value in (0.39, 0.99, np.nan)],
        *[
            (name, value)
            for name in ("min_width", "n_outer", "n_inner", "n_sor", "threads")
            for value in (0, -1, 1.5, np.inf, True, 2**70)
        ],
    ],
)
def test_bad_parameters_are_refused(name, value):
    with pytest.raises(ValueError, match=name):
        liu_sequence(noise(2, 8, 8), **{name: value})
    if name != "threads":
        with pytest.raises(ValueError, match=name):
            liu(*noise(2, 8, 8), **{name: value})


@pytest.mark.parametrize("alpha", [1e-9, 0.012, 1e9])
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (2, 17), (3, 700), (130, 5), (33, 64), (40, 71)])
def test_wild_flow_stays_finite_and_inside_its_arrays(monkeypatch, size, alpha):
    # NaN around every array: a stray write changes it, and a stray read spreads it into the flow.
    guard, blocks = 1 << 14, []

    def allocate_guarded(shapes):
        arrays = []
        for shape in shapes:
            blocks.append(np.pad(np.zeros(np.prod(shape), np.float32), guard, constant_values=np.nan))
            arrays.append(blocks[-1][guard:-guard].reshape(shape))
        return arrays

    monkeypatch.setattr(planes, "allocate", allocate_guarded)
    flows = on_a_new_thread(liu_sequence, noise(3, *size, 3), alpha=alpha, min_width=2, n_inner=2, threads=1)
    assert np.isfinite(flows).all()
    assert blocks
    for block in blocks:
        assert np.isnan(block[:guard]).all()
        assert np.isnan(block[-guard:]).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_working_memory_does_not_grow_with_the_sequence(threads):
    def working_memory(count):
        frames = noise(count, 48, 48, 3)
        tracemalloc.start()
        try:
            flows = on_a_new_thread(liu_sequence, frames, n_outer=1, threads=threads)
            return tracemalloc.get_traced_memory()[1] - flows.nbytes
        finally:
            tracemalloc.stop()

    liu(*noise(2, 8, 8))  # so that compiling is not counted
    assert working_memory(200) < 1.1 * working_memory(10)


def test_the_floating_point_mode_is_restored():
    liu(*noise(2, 20, 30))
    assert (np.array([1e-30], np.float32) * np.float32(1e-10)).view(np.uint32) != 0

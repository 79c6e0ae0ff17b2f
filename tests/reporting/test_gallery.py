import csv
import shlex
from dataclasses import replace

import numpy as np
import pytest

from facepad.datasets.hashing import sample_sha256
from facepad.datasets.videos import Video
from facepad.errors import FacepadError
from facepad.evaluation.rows import load_rows
from facepad.faces.picture import PANEL, draw
from facepad.faces.tracking import track_face
from facepad.params.schema import Align, Extract, Flow, View
from facepad.pipeline.project import Project
from facepad.reporting.gallery import Painter, make_gallery

VIEW = View(size=64, margin=1.0, aligned=True, stride=1)


@pytest.fixture(scope="module")
def drifting(tmp_path_factory, write_video, portrait):
    """A face that moves two pixels to the right in each frame."""
    frames = [np.roll(portrait, 2 * step, axis=1) for step in range(3)]
    return write_video(tmp_path_factory.mktemp("drifting") / "a.mp4", frames)


def test_flow_is_red_where_the_face_moves_right_within_its_window(drifting):
    track = track_face(drifting, Extract())
    held = replace(track, landmarks=track.landmarks[[1, 1, 1]])
    image = draw(drifting, held, [VIEW], [VIEW], Align(), Flow())
    red, green, blue = np.median(image[PANEL + 20 :, -PANEL:], axis=(0, 1))
    assert red == 255
    assert max(green, blue) < 80
    x, y = (held.landmarks[1, 1] * 2 * PANEL / held.height).astype(int)
    assert image[y, x, 1] > image[y, x, 0] + 50


def test_each_view_gets_a_panel(drifting):
    wide = VIEW.model_copy(update={"margin": 3.0})
    one, two = (
        draw(drifting, track_face(drifting, Extract()), views, [VIEW], Align(), Flow())
        for views in ([wide], [VIEW, wide])
    )
    assert np.array_equal(two[PANEL:, -2 * PANEL : -PANEL], one[:PANEL, -PANEL:])


def test_the_gallery_has_the_worst_errors_first_and_commands_that_quote_names(invented, visit):
    row = next(
        r for r in load_rows(invented.results.folder / "evaluation.json") if (r.protocol, r.method) == ("_mine", "gcn")
    )
    with (invented.results.folder / "experts/_mine/gcn/seed1/test.csv").open(encoding="utf-8") as file:
        attacks = [r for r in csv.DictReader(file) if r["is_bonafide"] == "False"]
    accepted = [r for r in attacks if float(r["score"]) >= row.seeds["1"]["threshold"]]
    worst = [r["test_label"] for r in sorted(accepted, key=lambda r: -float(r["score"]))[:2]]

    path = make_gallery(invented, "_mine", "gcn", 1, 2, None)
    assert path.is_relative_to(invented.root / ".facepad")
    first = visit(path).locator("section").first
    assert f"the worst 2 of {len(accepted)}" in first.inner_text()
    assert first.locator("figcaption > b").all_inner_texts() == worst
    files = [shlex.split(command)[-1] for command in first.locator("code").all_inner_texts()]
    assert files == [name.replace("_mine/", "videos/") for name in worst]
    assert "cannot be drawn" in first.inner_text()


def test_a_video_is_drawn_without_the_store_unless_it_has_changed(invented, drifting, monkeypatch):
    tracks = invented.results.stored("tracks.csv")
    (other, name), stored = next(iter(tracks.items()))
    own = sample_sha256(drifting)
    monkeypatch.setattr(Project, "files_of", lambda *_: [drifting])
    monkeypatch.setattr(invented.results, "stored", lambda *_: tracks | {(own, name): stored})
    painter, video = Painter(invented, "stack"), Video("d", "a.mp4", "s", "bona_fide", sha256=own)
    assert painter.tile(video, 0).picture.startswith("data:image/jpeg;base64,/9j/")
    assert "has changed" in painter.tile(replace(video, sha256=other), 0).problem


@pytest.mark.parametrize(
    ("protocol", "method", "seed", "message"),
    [
        ("mine", "gcn", None, "did you mean '_mine'"),
        ("_mine", "masks", None, "no result on _mine: train has no attack"),
        ("_mine", "gcn", 0, "only 3, 1"),
        ("unseen", "stack", None, r"mean over folds: choose one of .*unseen\.print"),
    ],
)
def test_a_run_that_does_not_exist_gets_a_reason(invented, protocol, method, seed, message):
    with pytest.raises(FacepadError, match=message):
        make_gallery(invented, protocol, method, seed, 1, None)

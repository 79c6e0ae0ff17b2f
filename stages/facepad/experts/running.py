"""Fits and asks any expert, from store entries to store entries."""

from pathlib import Path

from facepad.experts.expert import Expert, Labelled, Lesson, Model
from facepad.experts.inputs import Source
from facepad.params.schema import Train
from facepad.store.entries import read_entry, write_entry


def fit(
    expert: Expert, train: Labelled, dev: Labelled, seed: int, params: Train, branches: dict[str, Path], out: Path
) -> None:
    """Writes the model only once it is finished."""
    checkpoint = out.with_suffix(".checkpoint")
    models = {name: read_model(path) for name, path in branches.items()}
    model = expert.fit(Lesson(train, dev, seed, params, models, checkpoint))
    with write_entry(out) as entry:
        for name, content in model.items():
            entry.add_file(name, content)
    checkpoint.unlink(missing_ok=True)


def score(expert: Expert, model: Path, videos: dict[str, Source], params: Train, out: Path) -> None:
    """`videos` maps each video's sha256 to what the expert reads of it. No label is given."""
    expert.scorer(read_model(model), params)(videos).save(out)


def read_model(path: Path) -> Model:
    with read_entry(path) as entry:
        return {name: entry.file(name) for name in entry.names}

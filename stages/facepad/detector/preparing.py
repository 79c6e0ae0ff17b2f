"""Takes one file through the pipeline's preprocessing, into a scratch folder."""

from pathlib import Path

from facepad.detector.bundle import Bundle
from facepad.experts.inputs import Input, Landmarks, needed
from facepad.faces.tracking import extract
from facepad.faces.views import cut_views
from facepad.features.computing import of_video, of_view
from facepad.features.features import Features, VideoFeatures, ViewFeatures
from facepad.params.schema import FlowView, View


def prepare(video: Path, inputs: list[Input], bundle: Bundle, folder: Path) -> None:
    """Each input is written under its name."""
    track = folder / Landmarks().name
    extract(video, bundle.extract, track)
    if views := needed(inputs, View):
        cut_views(video, track, {view: folder / view.name for view in views}, bundle.align)
    for flow in needed(inputs, FlowView):
        from facepad.flow.clips import compute_flow

        compute_flow(folder / flow.view.name, flow, bundle.flow, folder / flow.name)
    for features in needed(inputs, Features):
        if isinstance(features, ViewFeatures):
            of_view(features, folder / features.view.name, folder / features.name)
        elif isinstance(features, VideoFeatures):
            of_video(features, video, track, folder / features.name)

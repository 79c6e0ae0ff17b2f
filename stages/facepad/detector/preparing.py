"""Makes what experts read of one file, with the pipeline's own steps, in a scratch folder."""

from pathlib import Path

from facepad.experts.inputs import Input, Landmarks, needed
from facepad.faces.views import cut_views
from facepad.features.computing import of_video, of_view
from facepad.features.features import Features, VideoFeatures, ViewFeatures
from facepad.params.schema import Align, Flow, FlowView, View


def prepare(video: Path, inputs: list[Input], align: Align, params: Flow, folder: Path) -> None:
    """The folder already holds the video's track. Each input is written beside it, under its name."""
    track = folder / Landmarks().name
    if views := needed(inputs, View):
        cut_views(video, track, {view: folder / view.name for view in views}, align)
    for flow in needed(inputs, FlowView):
        from facepad.flow.clips import compute_flow

        compute_flow(folder / flow.view.name, flow, params, folder / flow.name)
    for features in needed(inputs, Features):
        if isinstance(features, ViewFeatures):
            of_view(features, folder / features.view.name, folder / features.name)
        elif isinstance(features, VideoFeatures):
            of_video(features, video, track, folder / features.name)

"""What each kind of method is, in a sentence for the reader of a report."""

from facepad.experts.expert import Expert
from facepad.experts.method import Method
from facepad.methods import kind_of

NING, GAIN = "Ning et al., 2018", "Chang et al., 2023"
DESCRIPTIONS = {
    "photo_expert": f"A convolutional network that tells live faces from photographs, on paper or a screen ({NING}).",
    "video_expert": f"A convolutional network that tells live faces from replayed videos ({NING}).",
    "binary_cnn": f"One network for all attacks at once: the baseline of {NING}.",
    "stack": f"A linear regression on its experts' scores, fitted on people whom they never saw ({NING}).",
    "and_rule": f"Accepts only what all its experts accept ({NING}).",
    "gcn": f"A graph network on how 468 landmarks of the face move, which sees no pixel ({GAIN}).",
    "gain": f"Joins a network on pixels with the landmarks' graph network, by cross-attention ({GAIN}).",
    "rgb_3dcnn": f"A 3D convolutional network on a clip's pixels, which learns how a live face moves ({GAIN}).",
    "flow_3dcnn": f"A 3D convolutional network on a clip's optical flow ({GAIN}).",
    "ssdg_r": "A ResNet that draws all cameras' live faces together and keeps their attacks apart (Jia et al., 2020).",
    "ssdg_m": "The same training as ssdg_r's, on MADDG's network from scratch (Jia et al., 2020).",
    "maddg": "A network whose features must pass for those of each training camera's own (Shao et al., 2019).",
    "lbp": "A classifier of the grey face's local binary patterns, a measure of texture (Chingovska et al., 2012).",
    "ms_lbp": "A classifier of local binary patterns at several scales (Määttä et al., 2011).",
    "color_lbp": "A classifier of local binary patterns in two colour spaces (Boulkenafet et al., 2015).",
    "color_texture": "A classifier of two richer measures of texture in colour (Boulkenafet et al., 2016).",
    "lbp_top": "A classifier of local binary patterns through space and time (de Freitas Pereira et al., 2012).",
    "ida": "A classifier of reflection, blur and loss of colour (Wen et al., 2015).",
    "iqa": "A classifier of general measures of image quality (Galbally and Marcel, 2014).",
    "motion": "A classifier of whether the face moves with its background (Anjos and Marcel, 2011).",
    "sbiqf": "A small network on the face's shearlet coefficients, a measure of sharpness (Feng et al., 2016).",
    "lstm_cnn": "A recurrent network over a few frames of the face and its background (Xu et al., 2015).",
    "sa_fas": "A ResNet with a classifier for each training camera, which are turned to agree (Sun et al., 2023).",
    "dinov2_reg": "A fine-tuned vision transformer that also classifies each patch (Feng et al., 2026).",
    "foundation": "A linear classifier on frozen DINOv2 features of the face and its context. It is facepad's own.",
    "foundation_lora": "foundation's backbone, fine-tuned with low-rank changes. It is facepad's own.",
    "full_stack": "A logistic regression on its experts' scores of cameras that they never saw. It is facepad's own.",
    "compact": "A linear classifier on two small frozen networks, taught by a larger expert. It is facepad's own.",
    "shortcut": "A control that sees no pixel, only the files' properties. If it does well, they give the label away.",
    "scores": "Scores that were computed elsewhere, and read from a file.",
    "onnx": "An ONNX model that was trained elsewhere.",
}


def description(method: Method) -> str:
    kind = kind_of(method)
    return DESCRIPTIONS.get(kind, f"The project's own class {kind}.")


def blind_to_replays(methods: dict[str, Method]) -> list[str]:
    """The experts that learn only whether a face moves naturally, as a replayed one does."""
    return [name for name, method in methods.items() if isinstance(method, Expert) and method.task == "movement"]

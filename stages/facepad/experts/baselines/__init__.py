"""The hand-crafted baselines: fixed features under a small classifier."""

from facepad.experts.baselines.lbp import ColorLbp, Lbp, MsLbp
from facepad.experts.method import Method

BASELINES: dict[str, type[Method]] = {"lbp": Lbp, "ms_lbp": MsLbp, "color_lbp": ColorLbp}

"""The hand-crafted baselines: fixed features under a small classifier."""

from facepad.experts.baselines.color_texture import ColorTexture
from facepad.experts.baselines.ida import Ida
from facepad.experts.baselines.iqa import Iqa
from facepad.experts.baselines.lbp import ColorLbp, Lbp, MsLbp
from facepad.experts.baselines.lbp_top import LbpTop
from facepad.experts.baselines.motion import Motion
from facepad.experts.baselines.sbiqf import Sbiqf
from facepad.experts.method import Method

BASELINES: dict[str, type[Method]] = {
    "lbp": Lbp,
    "ms_lbp": MsLbp,
    "color_lbp": ColorLbp,
    "color_texture": ColorTexture,
    "lbp_top": LbpTop,
    "ida": Ida,
    "iqa": Iqa,
    "motion": Motion,
    "sbiqf": Sbiqf,
}

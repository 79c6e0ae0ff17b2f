"""The hand-crafted baselines: fixed features under a small classifier."""

from facepad.experts.method import Method

BASELINES: dict[str, type[Method]] = {}

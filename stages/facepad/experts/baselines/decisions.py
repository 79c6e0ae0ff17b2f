"""A fitted classifier as plain arrays, and its decision function."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float32]
"""(rows, features)"""
Targets = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
"""`weights` and `bias`, over the features themselves, over an RBF kernel (`support`, `gamma`), or over a
layer of tanh units (`hidden_weights`, `hidden_bias`)."""


def squared_distances(some: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float64]:
    some, others = np.asarray(some, np.float64), np.asarray(others, np.float64)
    distances = some @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", some, some)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances


def basis(arrays: Arrays, values: Values) -> NDArray[Any]:
    """What the last, linear layer sees."""
    if "support" in arrays:
        return np.exp(-arrays["gamma"] * squared_distances(values, arrays["support"]))
    if "hidden_weights" in arrays:
        return np.tanh(values @ arrays["hidden_weights"] + arrays["hidden_bias"])
    return values


def decide(arrays: Arrays, values: Values) -> NDArray[np.float64]:
    """(rows,) positive for bona fide."""
    return np.einsum("ij,j->i", basis(arrays, values), arrays["weights"], dtype=np.float64) + arrays["bias"]

"""Runs one of MediaPipe's models with LiteRT."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from facepad.store.weights import mediapipe_file

_FIRST_USE = threading.Lock()


@contextmanager
def _without_banner() -> Iterator[None]:
    """Hides the line that LiteRT's C++ writes to standard error as a process makes its first interpreter."""
    if sys.stderr is None or not _FIRST_USE.acquire(blocking=False):
        yield
        return
    with os.fdopen(os.dup(2), "wb") as kept, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


class LiteRtModel:
    """A single-threaded interpreter for a model that takes square images `size` pixels wide."""

    def __init__(self, name: str) -> None:
        self._content, self._own = mediapipe_file(name).read_bytes(), threading.local()
        with _without_banner():
            (details,) = self._interpreter().get_input_details()
        self.size = int(details["shape"][1])
        self._input = details["index"]
        self._outputs = [output["index"] for output in self._interpreter().get_output_details()]

    def _interpreter(self) -> Interpreter:
        """This thread's own, because an interpreter keeps its input and output in itself."""
        if not hasattr(self._own, "interpreter"):
            self._own.interpreter = Interpreter(model_content=self._content, num_threads=1)
            self._own.interpreter.allocate_tensors()
        return self._own.interpreter

    def __call__(self, image: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """Returns the model's outputs for one (size, size, 3) image."""
        interpreter = self._interpreter()
        interpreter.set_tensor(self._input, image[None])
        interpreter.invoke()
        return [interpreter.get_tensor(index)[0] for index in self._outputs]

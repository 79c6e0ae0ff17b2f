"""The checks of `facepad audit`. Each yields the faults that it finds."""

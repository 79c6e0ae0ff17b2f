"""facepad: a reproducible experiment pipeline for face anti-spoofing."""

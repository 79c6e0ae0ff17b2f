"""Faces: detection, dense landmarks, tracks and views."""

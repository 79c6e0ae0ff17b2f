"""Frames: decoding, sampling in time and resampling in space."""

"""The arithmetic behind the hand-crafted features: arrays in, arrays out."""

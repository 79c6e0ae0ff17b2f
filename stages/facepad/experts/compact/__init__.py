"""`compact`: the small, fast detector."""

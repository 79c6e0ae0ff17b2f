"""Level 0: the methods that learn from videos."""

"""Level 1: the methods that combine experts."""

"""Simulated bona fide and attack clips."""

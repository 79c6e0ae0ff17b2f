"""Datasets, and the splits that protocols make of them."""

"""Compiled loops of the flow. They check no bounds: only `pyramid` and `solver` may call them.

Compiled code must take nothing from outside this folder, whose digest keys the disk cache.
"""

"""Measures livegate beside open baselines; `make bench` runs it."""

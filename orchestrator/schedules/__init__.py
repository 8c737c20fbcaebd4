"""Sweeps by the clock."""

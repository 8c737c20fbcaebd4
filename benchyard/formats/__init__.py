"""Readers of other tools' result files. They need the standard library only."""

"""Statistics: numbers in, verdicts out, no I/O."""

"""The commands and their options. Each imports its work when called, to keep `--help` quick."""

"""From a repository or a snapshot to a folder and an interpreter that can run it."""

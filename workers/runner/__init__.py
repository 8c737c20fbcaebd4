"""The process that sets up, checks and times a case. It needs the standard library only."""

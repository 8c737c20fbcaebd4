"""Stated limits. Past one, input is refused before any work is done."""

BODY_BYTES = 8 * 2**20
IMPORT_BYTES = 128 * 2**20
"""Of a result file or a folder of them, as sent and also once unpacked."""
SNAPSHOT_BYTES = 2**30
ARCHIVE_BYTES = 16 * 2**30
FACTS_BYTES = 64 * 2**10
NESTING = 16
TRIALS_IN_A_JOB = 200_000
QUEUED_TRIALS = 1_000_000
QUEUED_JOBS = 10_000
DEFAULT_MEMORY_BYTES = 8 * 2**30
EVERYTHING = 2**31 - 1
"""As a limit on a list that is not paged."""
PAGE_ITEMS = 10_000

"""Idempotency keys are often build numbers, so each project has its own."""


def within(project: str, key: str | None) -> str | None:
    # Neither can hold a control character.
    return key and f"{project}\n{key}"

"""A figure beside its target. `make bench` gathers the lines that begin with a verdict."""

MET, MISSED, UNMEASURED = "met   ", "MISSED", "no run"


def score(
    what: str, figure: float, target: float, *, at_most: bool = False, note: str = ""
) -> None:
    """`note` has what a ratio was made from."""
    is_met = figure <= target if at_most else figure >= target
    bound = f"{'at most' if at_most else 'at least'} {target:g}"
    print(
        f"{MET if is_met else MISSED}  {what:66}{figure:9.4g}  {bound:15}{note}".rstrip(),
        flush=True,
    )


def unmeasured(what: str, why: str) -> None:
    print(f"{UNMEASURED}  {what:66}{why}", flush=True)

"""The temporary folder of a node's Ray, through which its processes talk to each other."""

import os
from pathlib import Path

VARIABLE = "BENCHYARD_RAY_FOLDER"


class RayFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.node = path / "node.pickle"
        """The node's offer and site, which is how its actors get its settings."""
        self.started = path / "started.json"
        self.socket = path / "driver.socket"
        self.verdict = path / "verdict"
        """What the dispatcher has to say to whoever started this node."""
        self.leaving = path / "leaving"
        self.busy = path / "busy"
        """An actor holds a shared lock on this while it has a batch."""
        self.rays_own = path / "r"
        """Ray lets every user write to the folder that it is given, so that lies inside ours."""
        self.logs = self.rays_own / "session_latest/logs"

    @classmethod
    def inherited(cls) -> RayFolder | None:
        """None on a node that someone else started."""
        return cls(Path(os.environ[VARIABLE])) if VARIABLE in os.environ else None


def publish(path: Path, text: str) -> None:
    """So that it is never seen half written."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)

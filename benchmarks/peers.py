"""The environment that holds the peers, apart from Benchyard's own."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent.parent / ".venv/peers"


def python_with(*requirements: str, apart: str = "", base: str = sys.executable) -> Path:
    """A peer that pins old libraries names an environment `apart`.

    `base` is an interpreter's path, or a version for uv to find or download.
    """
    folder = FOLDER.with_name(f"peers-{apart}") if apart else FOLDER
    python = folder / "bin/python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--no-project", "--python", base, folder], check=True)
    install = ["pip", "install", "--compile-bytecode", "--python", python, *requirements]
    subprocess.run([*uv, *install], check=True)
    return python

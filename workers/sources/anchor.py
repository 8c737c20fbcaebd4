"""A script for the job's own interpreter, which may have the project installed from elsewhere.

Both sides of a comparison would then run the same code. This finds the folders that must come first
on the path for the check-out's own code to be imported, and writes them to a file as JSON.

    anchor.py CHECK_OUT WORKING_TREE PROJECT_NAME SCRATCH_FOLDER
"""

import json
import re
import sys
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

CURE = "use --isolated, or a `setup` that builds it in place"


def is_within(path: str, tree: str) -> bool:
    resolved = Path(path).resolve()
    return (
        bool(tree)
        and resolved.is_relative_to(tree)
        and not resolved.is_relative_to(Path(sys.prefix).resolve())
    )


def comes_from(distribution: metadata.Distribution, tree: str) -> bool:
    origin = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
    return origin.scheme == "file" and is_within(unquote(origin.path), tree)


def installed_names(tree: str, project: str) -> set[str]:
    """What can be imported from copies of the project."""
    # Parsing every distribution's metadata for its name would take a tenth of a second or more.
    copies = list(metadata.distributions(name=project)) if project else []
    names = set()
    for distribution in copies + [x for x in metadata.distributions() if comes_from(x, tree)]:
        name = re.sub("[-.]", "_", (distribution.metadata["Name"] or "").lower())
        names |= {name, *(distribution.read_text("top_level.txt") or "").split()}
        names |= {file.parts[0].partition(".")[0] for file in distribution.files or ()}
    importable = {x for x in names if x.isidentifier() and not x.startswith("__") and find_spec(x)}
    return importable - {"benchyard", *sys.stdlib_module_names}


def folder_with(name: str, root: Path) -> Path | None:
    for depth in range(4):
        for form, up in ((f"{name}/__init__.py", 1), (f"{name}.py", 0), (f"{name}.*so", 0)):
            for found in sorted(root.glob("*/" * depth + form)):
                return found.parents[up]
    return None


def anchor(root: Path, tree: str, project: str, scratch: Path) -> list[str]:
    entries = [
        Path(x).resolve() for x in sys.path if x and is_within(x, tree) and "-packages" not in x
    ]
    folders = [root, root / "src", *(root / entry.relative_to(tree) for entry in entries)]
    names = sorted(installed_names(tree, project))
    for name in names:
        if folder := folder_with(name, root):
            folders.append(folder)
        elif not any((each / name).is_dir() for each in folders):
            refusal = f"{name} is installed, but is not in the revision being measured; {CURE}"
            (scratch / f"{name}.py").write_text(f"raise ImportError({refusal!r})\n")
    path = [str(each) for each in dict.fromkeys([*folders, scratch]) if each.is_dir()]

    sys.path[:0] = path
    invalidate_caches()
    for name in names:
        origin = getattr(find_spec(name), "origin", None)
        if origin and not origin.startswith((str(root), str(scratch))):
            sys.exit(f"{name} would be imported from {origin}, and not from the revision; {CURE}")
    return path


if __name__ == "__main__":
    del sys.path[0]
    check_out, working_tree, project_name, folder = sys.argv[1:]
    found = anchor(Path(check_out), working_tree, project_name, Path(folder))
    Path(folder, "path.json").write_text(json.dumps(found))

"""Makes `import benchyard` work in an interpreter that does not have it installed.

This module replaces itself with the real package. Its directory is first in a runner's `sys.path`,
which process pools and compilers pass to their child processes. The package's own parent directory
cannot serve: it is the service's site-packages. Add no other module to this directory.
"""

import importlib.util
import sys
from pathlib import Path

# Not resolved: in a checkout, `benchyard/workers` is a symbolic link.
_spec = importlib.util.spec_from_file_location(__name__, Path(__file__).parents[3] / "__init__.py")
assert _spec and _spec.loader
sys.modules[__name__] = _package = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_package)

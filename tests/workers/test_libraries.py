import sys
import types
import warnings

from benchyard.workers.runner.libraries import library_versions


def test_a_deprecated_version_is_read_without_a_warning(monkeypatch, recwarn):
    library = types.ModuleType("old")
    library.__getattr__ = lambda name: warnings.warn(name, stacklevel=1) or "1.2"
    monkeypatch.setitem(sys.modules, "old", library)
    assert (library_versions(["old"])["old"], recwarn.list) == ("1.2", [])

from benchyard.cli import doctor
from benchyard.workers.kernels.implementations import Library
from tests.fleets import LAPTOP


def test_doctor_tells_a_missing_default_from_an_optional_library(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "discover", lambda _: LAPTOP)
    monkeypatch.setattr(Library, "is_installed", property(lambda x: x.name in ("numba", "numpy")))
    doctor.examine(as_json=False)
    report = capsys.readouterr().out
    assert "ok       cpu: four cores; the built-ins run on numba\n" in report
    assert "partial  gpu: pocl: " in report
    assert "triton is not installed\n         pip install 'benchyard[triton]'\n" in report
    assert "optional halide" in report
    assert "optional triton" not in report

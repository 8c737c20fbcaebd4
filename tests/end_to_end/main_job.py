"""Every built-in at its full size on the three devices."""

from benchyard.cli.job_file import read_job_file
from tests import needs
from tests.processes import ROOT

BUILT_INS = {
    "noop",
    "call_overhead",
    "quantized_matmul",
    "sparse_xent",
    "memory_add",
    "avg_filter",
    "async_add_sub",
}


def main_job(inventory, **measure):
    job = read_job_file(ROOT / "examples/all.yaml") | {"measure": measure}
    needs.device(inventory, "emulated")
    return job


def assert_all_ok(job, results):
    kinds = [selector.partition(":")[0] for selector in job["devices"]]
    ran = sorted((x["benchmark"], x["device"]["kind"]) for x in results)
    assert ran == sorted((name, kind) for name in BUILT_INS for kind in kinds)
    for result in results:
        assert (result["status"], result["checked"]) == ("ok", True), result
        default = "triton" if result["device"]["kind"] == "gpu" else "numba"
        assert result["implementation"] == default
        assert result["device"]["simulated"] == (result["device"]["kind"] != "cpu")
        assert result["metrics"]["time"]["value"] > 0

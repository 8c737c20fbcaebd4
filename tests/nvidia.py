"""Builds the stand-in for NVIDIA's driver."""

import subprocess
from pathlib import Path

from tests import needs


def build_stand_in(folder):
    """The variables under which a new process finds it."""
    cuda, source = folder / "libcuda.so.1", Path(__file__).with_suffix(".c")
    compiler = needs.program("gcc", "gcc")
    subprocess.run([compiler, "-shared", "-fPIC", "-o", cuda, source], check=True)
    # One file, so that NVML knows what CUDA did.
    (folder / "libnvidia-ml.so.1").symlink_to(cuda)
    return {"LD_LIBRARY_PATH": str(folder), "CUDA_VISIBLE_DEVICES": "1"}

import json
import subprocess
from importlib import metadata
from types import SimpleNamespace

import pynvml
import pytest

from benchyard.workers.devices.discovery import discover


@pytest.fixture
def two_cards(monkeypatch):
    answers = {
        "Init": lambda: None,
        "Shutdown": lambda: None,
        "DeviceGetCount": lambda: 2,
        "DeviceGetHandleByIndex": lambda index: index,
        "DeviceGetName": lambda _: "NVIDIA H100",
        "DeviceGetUUID": lambda index: f"GPU-{index}abc",
        "DeviceGetMemoryInfo": lambda _: SimpleNamespace(total=80 * 2**30),
        "DeviceGetCudaComputeCapability": lambda _: (9, 0),
        "SystemGetDriverVersion": lambda: "580.1",
        "SystemGetCudaDriverVersion": lambda: 12040,
        "DeviceGetMaxClockInfo": lambda _, clock: 1980 if clock == pynvml.NVML_CLOCK_SM else 2619,
        "DeviceGetPowerManagementLimit": lambda _: 700_000,
        "DeviceGetMigMode": lambda _: refuse(pynvml.NVML_ERROR_NOT_SUPPORTED),
    }
    for name, answer in answers.items():
        assert hasattr(pynvml, f"nvml{name}")
        monkeypatch.setattr(pynvml, f"nvml{name}", answer)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)


def refuse(code):
    raise pynvml.NVMLError(code)


def gaps(tmp_path):
    return [gap for gap in discover(tmp_path, {"gpu"}).gaps if gap.engine == "cuda"]


def cards(tmp_path):
    return [device for device in discover(tmp_path, {"gpu"}).devices if device.engine == "cuda"]


def test_each_card_is_a_device_that_sees_only_itself(two_cards, tmp_path):
    first, second = cards(tmp_path)
    assert first.device_class == second.device_class == "gpu:cuda: NVIDIA H100, 80 GiB"
    assert second.variables["CUDA_VISIBLE_DEVICES"] == "GPU-1abc"
    assert not first.simulated
    assert first.facts == {
        "driver": "580.1",
        "library": "CUDA 12.4",
        "compute_capability": 90,
        "max_sm_clock_mhz": 1980,
        "max_memory_clock_mhz": 2619,
        "power_limit_watts": 700,
    }
    # The interpreter's time would pass for the card's.
    assert first.variables["TRITON_INTERPRET"] == "0"


@pytest.mark.parametrize(
    ("setting", "indices"),
    [
        ("1", [1]),
        ("GPU-0a", [0]),
        ("1, GPU-0", [0, 1]),
        ("", []),
        ("-1", []),
        ("1,-1,0", [1]),
        ("2,0", []),
        ("GPU-", []),
    ],
)
def test_cuda_visible_devices_is_honoured(two_cards, tmp_path, monkeypatch, setting, indices):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    assert [card.index for card in cards(tmp_path)] == indices


def test_a_number_is_refused_where_cuda_may_count_otherwise(two_cards, tmp_path, monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlDeviceGetName", ["NVIDIA T4", "NVIDIA H100"].__getitem__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert cards(tmp_path) == []
    assert "CUDA_DEVICE_ORDER=PCI_BUS_ID" in gaps(tmp_path)[0].cure
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert [card.name for card in cards(tmp_path)] == ["NVIDIA T4"]


@pytest.mark.parametrize(
    ("query", "answer", "reason"),
    [
        ("GetHandleByIndex", lambda x: x or refuse(pynvml.NVML_ERROR_GPU_IS_LOST), "not answer"),
        ("GetMigMode", lambda x: [1 - x, 0], "MIG"),
    ],
)
def test_an_unusable_card_hides_no_other(two_cards, tmp_path, monkeypatch, query, answer, reason):
    monkeypatch.setattr(pynvml, f"nvmlDevice{query}", answer)
    assert [card.index for card in cards(tmp_path)] == [1]
    assert reason in gaps(tmp_path)[0].reason


def test_a_card_may_have_no_memory_of_its_own(two_cards, tmp_path, monkeypatch):
    code = pynvml.NVML_ERROR_NOT_SUPPORTED
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", lambda _: refuse(code))
    assert cards(tmp_path)[0].device_class == "gpu:cuda: NVIDIA H100, shared memory"


def test_a_card_that_two_opencl_drivers_list_is_one_device(tmp_path, monkeypatch):
    alike = {"type": "gpu", "name": "Card", "memory": 2**33, "driver": "1", "library": "3"}
    listed = [
        alike | {"platform": x, "variables": {"on": x}, "vendor": y, "address": z, "clock": 900}
        for x, y, z in [
            ("rusticl", 0x1002, "0:3:0:0"),
            ("AMD", 0x1002, "0:3:0:0"),
            ("rusticl", 0x1002, "0:4:0:0"),
            ("NVIDIA CUDA", 0x10DE, "0:5:0:0"),
        ]
    ]
    monkeypatch.setattr(
        subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=json.dumps(listed))
    )
    found = [x for x in discover(tmp_path, {"gpu"}).devices if x.engine == "opencl"]
    assert [(x.index, x.variables["on"]) for x in found] == [(0, "AMD"), (1, "rusticl")]


@pytest.mark.parametrize("has_pocl", [False, True])
@pytest.mark.parametrize("has_triton", [False, True])
def test_the_emulated_gpu_needs_triton_or_pocl(tmp_path, monkeypatch, has_triton, has_pocl):
    if not has_pocl:
        monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    if not has_triton:
        get_version = metadata.version
        monkeypatch.setattr(metadata, "version", lambda name: get_version(f"absent-{name}"))
    inventory = discover(tmp_path, {"gpu"})
    (found,) = [x for x in (*inventory.devices, *inventory.gaps) if x.engine == "emulated"]
    if has_triton or has_pocl:
        assert found.simulated
        assert "Portable" not in found.device_class and "Triton" not in found.device_class
        assert ("Triton" in found.facts["library"], "PoCL" in found.facts["library"]) == (
            has_triton,
            has_pocl,
        )
    else:
        assert "benchyard[triton]" in found.cure
        assert "pocl-opencl-icd" in found.cure

"""The implementations of the built-ins: where each runs, what it imports and how to install it."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from importlib.util import find_spec


@dataclass(frozen=True)
class Library:
    name: str
    """The extra of Benchyard that installs it, unless `install_hint` is given."""
    imports: tuple[str, ...]
    """Top-level modules that it needs besides NumPy."""
    engines: tuple[str, ...]
    peer_module: str | None = None
    """For a peer: its module in `peers`."""
    install_hint: str | None = None

    @property
    def is_installed(self) -> bool:
        """Whether this interpreter has its modules. None of them is imported."""
        return all(name in sys.modules or find_spec(name) for name in ("numpy", *self.imports))

    @property
    def remedy(self) -> str:
        return self.install_hint or f"pip install 'benchyard[{self.name}]'"


_HOST_ENGINES = ("native", "model")
_ENGINES = (*_HOST_ENGINES, "hexagon", "cuda", "opencl", "emulated")

_NUMBA = Library(
    "numba", ("numba", "llvmlite"), (*_HOST_ENGINES, "hexagon"), install_hint="pip install numba"
)
_HALIDE = Library(
    "halide",
    ("halide", "llvmlite"),
    _ENGINES,
    install_hint="pip install halide llvmlite for Python 3.10 to 3.13 on x86-64, "
    "and pass that interpreter with --python (`python` in a job)",
)
_TORCH = Library("torch", ("torch",), ("native", "cuda"), "with_torch")
_ONNXRUNTIME = Library("onnxruntime", ("onnxruntime", "onnx"), ("native",), "with_onnxruntime")
_OPENCV = Library("opencv", ("cv2",), ("native",), "with_opencv")

LIBRARIES = {
    "numba": _NUMBA,
    "triton": Library("triton", ("triton",), ("cuda", "emulated")),
    "halide": _HALIDE,
    "numpy": Library("numpy", (), _HOST_ENGINES, install_hint="pip install numpy"),
    "torch": _TORCH,
    "torch_softmax": _TORCH,
    "torch_compile": _TORCH,
    "onnxruntime": _ONNXRUNTIME,
    "onnxruntime_prepacked": _ONNXRUNTIME,
    "opencv": _OPENCV,
    "opencv_blur": _OPENCV,
    "cupy": Library("cupy", ("cupy",), ("cuda",), "with_cupy"),
}
"""By implementation. The suffix after an underscore names a variant in the same library."""


def get_default_implementation(kind: str, engine: str | None) -> str:
    """Return the first implementation in `LIBRARIES` that supports `engine`.

    `engine` is None if the fleet has no device of `kind`. A third party's engine gets `halide`,
    since every driver must implement `Device.load_object`.
    """
    engine = engine or ("cuda" if kind == "gpu" else "native")
    return next((name for name, x in LIBRARIES.items() if engine in x.engines), "halide")


def explain_unsupported_engine(implementation: str, kind: str, engine: str) -> str | None:
    """Return why `implementation` cannot run on `engine`. A third party's driver decides itself."""
    engines = LIBRARIES[implementation].engines
    if engine in engines or engine not in _ENGINES:
        return None
    supported = ", ".join(engines)
    return f"{implementation} does not run on {kind}:{engine}, only on the engines {supported}"


def explain_missing_library(implementation: str, python: str | None = None) -> str:
    """Return the reason for a skip. `python` is None for the node's own interpreter."""
    library = LIBRARIES[implementation]
    if python is None:
        return f"{implementation} is not installed on its node; {library.remedy}"
    # Benchyard's extras cannot be installed for an older Python.
    remedy = library.install_hint or f"it needs the modules numpy, {', '.join(library.imports)}"
    return f"{implementation} is not installed for {python}; {remedy}"


def find_missing_implementations() -> list[str]:
    """Return the implementations that this interpreter cannot import."""
    return [name for name, library in LIBRARIES.items() if not library.is_installed]


def survey_interpreter() -> list[dict[str, str]]:
    """Return `find_missing_implementations` in the form of `Report.found`."""
    return [{"name": name} for name in find_missing_implementations()]

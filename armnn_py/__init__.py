"""Arm NN's workload model for Python: validate, configure, execute, with the same bits on NEON and x86."""

import importlib.util
import pkgutil
from typing import TYPE_CHECKING

# In a checkout the sources are found first, and the compiled module lies with the installed or cross-built copy.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.5.0"

if TYPE_CHECKING:
    from armnn_py._public import *
else:
    # Where to find a name without importing all that is public, which takes longer than loading a model.
    _SHORTCUTS = {
        "errors": ("ArmnnError", "BackendError", "InvalidArgumentError", "ParseError", "UnsupportedError"),
        "system.target": ("available_isas",),
        "tensor": ("DataLayout", "DataType", "Quantization", "TensorHandle", "TensorInfo"),
        "program.profiling": ("Profiler",),
        "model": ("Model", "load"),
        "model.decoding.decoder": ("Decoder",),
    }

    def __getattr__(name: str) -> object:
        """A name is imported on first use."""
        if name == "__all__":
            return [name for name in vars(importlib.import_module("armnn_py._public")) if not name.startswith("_")]
        if name.isidentifier() and importlib.util.find_spec(f"armnn_py.{name}"):
            return importlib.import_module(f"armnn_py.{name}")
        home = next((module for module, names in _SHORTCUTS.items() if name in names), "_public")
        if name.startswith("_") or name not in vars(module := importlib.import_module(f"armnn_py.{home}")):
            raise AttributeError(f"module 'armnn_py' has no attribute {name!r}")
        globals()[name] = vars(module)[name]
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})

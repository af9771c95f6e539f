"""Exported files: changing them, and running them without Python."""

import contextlib
import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py import _native
from armnn_py.model.exported import flexbuffer, layout
from armnn_py.model.model import first_run
from armnn_py.tensor.conform import conform
from tests.support.models import ROOT, missing


def built(name):
    """A file of the checkout's own build."""
    if not (path := ROOT / "build/host" / name).exists():
        missing(f"{path} is missing; install libflatbuffers-dev, and build again")
    return path


def armnn_run(*arguments, **options):
    return subprocess.run([built("armnn-run"), *map(str, arguments)], capture_output=True, text=True, **options)


def assert_same(found, expected):
    for x, y in zip(found, expected, strict=True):
        assert (x.dtype, x.shape, x.tobytes()) == (y.dtype, y.shape, y.tobytes())


def assert_armnn_run_agrees(model, path, inputs):
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, info) in enumerate(model.inputs.items()):
            np.save(Path(folder, f"in{number}.npy"), conform(inputs[name], info.data_type))
        run = armnn_run("run", path, *(f"{x}={folder}/in{n}.npy" for n, x in enumerate(model.inputs)), "-o", folder)
        assert (run.returncode, run.stderr) == (0, ""), run.stderr
        found = [np.load(Path(folder, f"{n}.npy")) for n in range(len(model.outputs))]
    assert_same(found, first_run(model, inputs).values())


@contextlib.contextmanager
def changed(path):
    """Gives a file's description, and writes it back."""
    encoded, content = _native.Exported.parts_of(np.frombuffer(path.read_bytes(), np.uint8))
    yield (description := flexbuffer.decode(encoded.tobytes()))
    (data := layout.Data()).add(content)
    path.write_bytes(b"".join(layout.parts_of_file(description, data)))


class Options(ctypes.Structure):
    _fields_ = (
        ("threads", ctypes.c_int),
        ("isa", ctypes.c_char_p),
        ("max_memory", ctypes.c_int64),
        ("time_limit_ms", ctypes.c_int64),
    )


class Tensor(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_char_p),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.c_int64 * 12),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
    )

    @classmethod
    def of(cls, array):
        """It keeps the array alive."""
        name = str(ann.DataType.of(array.dtype)).encode()
        tensor = cls(name, array.ndim, array.shape, array.ctypes.data, array.nbytes)
        tensor.array = array
        return tensor

    def copy(self):
        content = ctypes.string_at(self.data, self.bytes)
        return np.frombuffer(content, ann.DataType.of(self.type.decode()).dtype).reshape(self.shape[: self.rank])


class Port(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("element_bytes", ctypes.c_size_t),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.c_int64 * 12),
        ("scale", ctypes.c_double),
        ("zero_point", ctypes.c_int64),
    )


class CError(Exception):
    """Its text is the status, such as "DAMAGED", and the message."""


class CLibrary:
    """`library.run(context)` calls annx_run, and raises unless that succeeds. Structs are passed by their address."""

    STATUSES = ("OK", "INVALID", "UNREADABLE", "DAMAGED", "UNSUPPORTED", "TOO_LARGE", "TIMED_OUT", "FAILED")

    def __init__(self):
        self.raw = ctypes.CDLL(built("libannx.so"))
        self.raw.annx_last_error.restype = self.raw.annx_version.restype = ctypes.c_char_p
        self._inputs = {}

    def __getattr__(self, name):
        def passed(x):
            return ctypes.byref(x) if isinstance(x, ctypes.Structure) else ctypes.c_size_t(x) if type(x) is int else x

        def call(*arguments):
            if status := getattr(self.raw, f"annx_{name}")(*map(passed, arguments)):
                raise CError(f"{self.STATUSES[status]}: {self.raw.annx_last_error().decode()}")

        return call

    def model(self, path, **options):
        self.open(bytes(path), Options(**options), ctypes.byref(model := ctypes.c_void_p()))
        return model

    def context(self, model):
        self.new_context(model, ctypes.byref(context := ctypes.c_void_p()))
        return context

    def tensor(self, role, context, index=0):
        getattr(self, f"get_{role}")(context, index, tensor := Tensor())
        return tensor

    def result(self, context, *inputs):
        """The first output of a run."""
        for index, array in enumerate(inputs):
            self.set_input(context, index, self._inputs.setdefault(id(array), Tensor.of(array)))
        self.run(context)
        return self.tensor("output", context).copy()

"""A whole model as one operator. A graph cannot hold a model, so it holds a key that is the same in every process."""

import collections
import dataclasses
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.model import Model
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.digest import sha256
from armnn_py.tensor.dimensions import is_known, parts_of, unnumbered
from armnn_py.torch.library import array_of, tensor_of
from armnn_py.torch.symbols import Symbols

# Models of one key give the same bits, so any of them serves.
_models: dict[str, weakref.WeakSet[Model]] = collections.defaultdict(weakref.WeakSet)


class Module(torch.nn.Module):  # type: ignore[misc]
    """As `Model.run`, on tensors. It has no derivatives."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        if not isinstance(model, Model):
            raise InvalidArgumentError(f"the model is a {type(model).__name__}; expected what load returns")
        signature = model.compiled.signature
        if signature.has_containers or signature.any_rank or signature.variables:
            raise UnsupportedError("the model has sequences, optionals, variables or inputs of any rank; use its run")
        for name, info in (*model.inputs.items(), *model.outputs.items()):
            if info.data_type.bits < 8:
                raise UnsupportedError(f"{name!r} has data type {info.data_type}, which PyTorch lacks")
        self.model, self._key = model, _registered(model)
        self._inputs, self._outputs = tuple(model.inputs), tuple(model.outputs)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        if not isinstance(inputs, Mapping) or set(inputs) != set(self._inputs):
            found = list(inputs) if isinstance(inputs, Mapping) else type(inputs).__name__
            raise InvalidArgumentError(f"the inputs are {found}; expected a dict with {list(self._inputs)}")
        for name, x in inputs.items():
            if not isinstance(x, Tensor) or x.device.type != "cpu":
                raise InvalidArgumentError(f"input {name!r} is no tensor on the CPU")
            has_tangent = torch.autograd.forward_ad.unpack_dual(x).tangent is not None
            if has_tangent or (x.requires_grad and torch.is_grad_enabled()):
                raise UnsupportedError(f"input {name!r} needs a derivative, which a model lacks; detach it")
        return dict(zip(self._outputs, _run([inputs[name] for name in self._inputs], self._key)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._key = _registered(self.model)


def _registered(model: Model) -> str:
    settings = dataclasses.replace(model.compiled.settings, threads=None, isa=None, max_memory=None)
    key = sha256([f"{model.compiled.origin.hash()} {settings} {unnumbered(str(dict(model.inputs)))}".encode()])
    _models[key].add(model)
    return key


def _model_of(key: str) -> Model:
    for model in _models.get(key, ()):
        return model
    raise InvalidArgumentError("the graph's model is not loaded; keep a Module of it, from the same file and options")


@torch.library.custom_op("armnn_py::run_model", mutates_args=(), device_types="cpu")  # type: ignore[untyped-decorator]
def _run(inputs: Sequence[Tensor], key: str) -> list[Tensor]:
    model = _model_of(key)
    outputs = model.run({name: array_of(x) for name, x in zip(model.inputs, inputs, strict=True)})
    for name, info in model.outputs.items():
        if outputs[name].ndim != info.rank:
            raise UnsupportedError(f"output {name!r} has a rank that varies, and is now {outputs[name].shape}; use run")
    return [tensor_of(outputs[name]) for name in model.outputs]


@_run.register_fake  # type: ignore[untyped-decorator]
def _fake_outputs(inputs: Sequence[Tensor], key: str) -> list[Tensor]:
    model = _model_of(key)
    sizes = _open_sizes(model.inputs, inputs)
    symbols = Symbols(sizes)

    def size_of(size: int) -> int:
        if all(part in sizes for part in parts_of([size]) if not part.operands):
            return symbols.value_of(size)
        return torch.library.get_ctx().new_dynamic_size()  # type: ignore[no-any-return]

    return [
        torch.empty([*map(size_of, y.shape)], dtype=getattr(torch, str(y.data_type))) for y in model.outputs.values()
    ]


def _open_sizes(infos: Mapping[str, TensorInfo], inputs: Sequence[Tensor]) -> dict[Any, Any]:
    """Their values. A name that comes with two says nothing about the outputs."""
    values = collections.defaultdict(list)
    for (name, info), x in zip(infos.items(), inputs, strict=True):
        if not info.admits(x.shape):
            raise InvalidArgumentError(f"input {name!r} has shape {tuple(x.shape)}; expected {info.shape}")
        for size, value in zip(info.shape, x.shape):
            if not is_known(size):
                values[size].append(value)
    return {size: first for size, (first, *others) in values.items() if all(first == other for other in others)}


@_run.register_vmap  # type: ignore[untyped-decorator]
def _run_each(info: Any, axes: Any, inputs: Sequence[Tensor], key: str) -> tuple[list[Tensor], list[int]]:
    runs = [
        _run([x if axis is None else x.select(axis, sample) for x, axis in zip(inputs, axes[0])], key)
        for sample in range(info.batch_size)
    ]
    outputs = [torch.stack(parts) for parts in zip(*runs)]
    return outputs, [0] * len(outputs)

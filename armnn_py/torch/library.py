"""Registers an operator with PyTorch, so that it works wherever a built-in one does."""

import contextlib
from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.tensor import Array, TensorHandle
from armnn_py.tensor.dlpack import from_dlpack

_LIBRARY = torch.library.Library("armnn_py", "DEF")


class Operator(_SingleLevelFunction):  # type: ignore[misc]
    """A subclass has these static methods, besides `setup_context`, `backward` and `jvp` as in an autograd function.

    - `empty(*arguments)` checks them and allocates the results. Sizes may be symbols.
    - `compute(results, *arguments)` fills those.
    - `vmap(info, axes, *arguments)` is as for `torch.library.register_vmap`.

    `torch.func` refuses the derivatives of `torch.library.register_autograd`, and forward mode ignores them. So the
    class itself is the operator's kernel for autograd, which each transform calls for its own level.
    """

    schema: ClassVar[str]
    call: ClassVar[Any]  # the registered operator

    def __init_subclass__(cls) -> None:
        name = _LIBRARY.define(cls.schema, tags=[torch.Tag.pt2_compliant_tag])
        cls.call = getattr(torch.ops.armnn_py, name).default
        _LIBRARY.impl(name, cls._on_cpu, "CPU")
        _LIBRARY.impl(name, cls._with_derivatives, "Autograd")
        torch.library.register_fake(cls.call, cls.empty, lib=_LIBRARY)
        torch.library.register_vmap(cls.call, cls.vmap, lib=_LIBRARY)

    @classmethod
    def _on_cpu(cls, *arguments: Any) -> Any:
        cls.compute(results := cls.empty(*arguments), *arguments)
        return results

    @classmethod
    def _with_derivatives(cls, *arguments: Any) -> Any:
        with enable_single_level_autograd_function():
            return cls.apply(*arguments)

    @classmethod
    def forward(cls, *arguments: Any) -> Any:
        # `apply` has turned both modes off, but the transforms further out need them.
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True), torch._C._AutoDispatchBelowAutograd():
            return cls.call(*arguments)


@contextlib.contextmanager
def saved_for_jvp(context: Any) -> Iterator[list[Any]]:
    """Around the body of a `jvp`, so that a forward transform further out can differentiate it."""
    with forward_ad._set_fwd_grad_enabled(True):
        yield [x if x is None else forward_ad.unpack_dual(x).primal for x in context.saved_tensors]


def check_tensors(**tensors: Tensor) -> None:
    for name, x in tensors.items():
        if not isinstance(x, Tensor):
            raise InvalidArgumentError(f"{name} is a {type(x).__name__}; expected a torch.Tensor")
        if x.device.type != "cpu" or x.dtype not in (torch.float32, torch.float16, torch.bfloat16):
            raise UnsupportedError(
                f"{name} is {x.dtype} on {x.device}; accepted: float32, float16, bfloat16 on the CPU"
            )


def array_of(x: Tensor) -> Array:
    return from_dlpack(x.detach())


def tensor_of(array: Array) -> Tensor:
    return torch.from_dlpack(TensorHandle(array))

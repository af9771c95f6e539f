"""Keeps `torch.compile` out of the package. It traces all Python that a compiled function calls, NumPy included."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Both are set by the first call that finds PyTorch's compiler loaded.
_apply_untraced: Any = None
_frame_hook: Any = None  # gives None outside a compiled function


def untraced(function: Function) -> Function:
    """As `torch.compiler.disable`, but it imports nothing unless the program has loaded PyTorch's compiler."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if "torch._dynamo" not in sys.modules or (_frame_hook and _frame_hook() is None):
            return function(*arguments, **options)
        if _apply_untraced is None:
            sys.modules["torch"].compiler.disable(_set_up)(call)
        return _apply_untraced(function, arguments, options)

    # The mark that `torch.compiler.disable` leaves, at which a caller's graph ends.
    vars(call)["_torchdynamo_disable"] = True
    return cast(Function, call)


def _set_up(wrapper: Callable[..., Any]) -> None:
    global _apply_untraced, _frame_hook
    torch = sys.modules["torch"]
    _apply_untraced = torch.compiler.disable(lambda function, arguments, options: function(*arguments, **options))
    # These are private, and only save time. Without the first, the wrapper is compiled for each kind of argument.
    with contextlib.suppress(ImportError):
        from torch._dynamo.eval_frame import skip_code

        skip_code(wrapper.__code__)  # which all wrappers share
        from torch._C._dynamo.eval_frame import get_eval_frame_callback

        _frame_hook = get_eval_frame_callback

"""A case as a few lines of Python."""

import tempfile
from collections.abc import Iterator

import numpy as np

from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.testing.buffers import sample
from armnn_py.testing.case import Case, written

_MOST_SPELLED = 40  # elements
_HEAD = "import numpy as np, armnn_py as ann; from armnn_py import testing"
_DEFAULTS = {"tolerance": None, "in_place": False, "judge": "plain", "ordeal": None}


def reproduction(case: Case, backend: str, imports: str = "") -> str:
    """`backend` is an expression, which `imports` makes valid."""
    lines = [_HEAD, *filter(None, [imports])]
    lines.append(f"testing.check({_case(case, 'x', lines)}, {backend})")
    return "\n".join(lines)


def plainer(array: Array, seed: int) -> Iterator[Array]:
    """Arrays like this one that are shorter to write."""
    if array.size > _MOST_SPELLED:
        yield from (values for values, _ in _recipes(array, seed))
    elif DataType.of(array.dtype).is_float:
        yield from (np.asarray(array.astype(np.float64).round(digits)).astype(array.dtype) for digits in (0, 2))


def _case(case: Case, prefix: str, lines: list[str]) -> str:
    """Adds the lines that define the inputs."""
    arguments = [written(case.params, "ann.")]
    for number, (array, info) in enumerate(zip(case.arrays, case.info.inputs)):
        source, is_plain = _array(array, number), info == TensorInfo(array.shape, array.dtype)
        lines.append(f"{prefix}{number} = {source if is_plain else f'ann.TensorHandle({source}, {_info(info)})'}")
        arguments.append(f"{prefix}{number}")
    if case.chooses_outputs:
        arguments.append(f"outputs=[{', '.join(map(_info, case.info.outputs))}]")
    arguments += [f"{name}={value!r}" for name, usual in _DEFAULTS.items() if (value := case.options[name]) != usual]
    if case.beside:
        arguments.append(f"beside={_case(case.beside, 'other', lines)}")
    return f"testing.Case({', '.join(arguments)})"


def _info(info: TensorInfo) -> str:
    if not info.is_row_major:
        return f"ann.TensorInfo.from_json({info.to_json()!r})"
    extras = f", quantization=ann.{info.quantization!r}" if info.quantization else ""
    return f"ann.TensorInfo({info.shape}, '{info.data_type}'{extras}{', constant=True' if info.constant else ''})"


def _array(array: Array, seed: int) -> str:
    dtype = f"'{array.dtype.name}'"
    if array.size <= _MOST_SPELLED:
        items = (
            str(x) if np.isfinite(x) else str(x).replace("inf", "np.inf").replace("nan", "np.nan") for x in array.flat
        )
        return f"np.array([{', '.join(items)}], {dtype}){'' if array.ndim == 1 else f'.reshape({array.shape})'}"
    for values, source in _recipes(array, seed):
        if values.tobytes() == array.tobytes():
            return source
    with tempfile.NamedTemporaryFile(prefix="armnn_py-", suffix=".bin", delete=False) as file:
        file.write(array.tobytes())
    return f"np.fromfile({file.name!r}, {dtype}).reshape({array.shape})"


def _recipes(array: Array, seed: int) -> Iterator[tuple[Array, str]]:
    """Each gives itself again when it is asked about its own result."""
    dtype, values = f"'{array.dtype.name}'", array.astype(np.float64)
    if np.isfinite(values).all():
        low, high = values.min(), values.max()
        for mean, spread in dict.fromkeys([(0.0, 1.0), (1001.3, 1.0), *_round_moments(low, high)]):
            if abs(mean - (low + high) / 2) <= high - low:
                source = f"testing.sample(*{array.shape}, seed={seed}, dtype={dtype}, mean={mean}, spread={spread})"
                yield sample(*array.shape, seed=seed, dtype=array.dtype, mean=mean, spread=spread), source
        yield np.full_like(array, array.flat[0]), f"np.full({array.shape}, {array.flat[0]!s}, {dtype})"


def _round_moments(low: float, high: float) -> list[tuple[float, float]]:
    """A power of 2 for the spread, and a multiple of that for the mean."""
    if low == high:
        return []
    spread = 2.0 ** round(np.log2((high - low) / np.sqrt(12)))
    return [(round((low + high) / 2 / spread) * spread, spread)]

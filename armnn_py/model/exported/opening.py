"""Opens an exported file as a model. Its weights stay where they are mapped."""

import contextlib
import dataclasses
import itertools
import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, ParseError, UnsupportedError
from armnn_py.model.compiled import Compiled, Settings, planner_for
from armnn_py.model.decoding.preparation import Prepared
from armnn_py.model.exported import interface, layout
from armnn_py.planning.runner import Runner
from armnn_py.program import Program
from armnn_py.program.arenas import new_arena
from armnn_py.program.recipe import Recipe, Section, Work
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array
from armnn_py.tensor.digest import sha256


class ExportedFile:
    """The `Origin` of a model that was exported."""

    def __init__(self, content: Array, path: Path | None = None) -> None:
        self._content, self._path = content, path

    @classmethod
    def mapped(cls, path: Path) -> "ExportedFile":
        with path.open("rb") as file:
            return cls(np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8), path.absolute())

    @classmethod
    def copied(cls, content: bytes) -> "ExportedFile":
        (aligned := new_arena(len(content)))[:] = np.frombuffer(content, np.uint8)
        return cls(aligned)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.copied, (self._content.tobytes(),)

    def hash(self) -> str:
        return f"sha256:{sha256([self._content.tobytes()])}"

    def files(self) -> list[Path]:
        return [self._path] if self._path else []

    def definition(self) -> NoReturn:
        raise UnsupportedError("the model is an exported file, which has no graph; use the model that it was made from")

    def compiled(self, settings: Settings) -> Compiled:
        planner = planner_for(settings)
        _refuse_choices(settings, [backend.name for backend in planner.optimizer.backends])
        with planner.budget.applied():
            check_room("the file", self._content.nbytes)
            planner.budget.native.hold(self._content.nbytes)
            with _reporting_damage():
                file = layout.decoded(self._content)
                recipe = Recipe(native := file.recipe(), {}, _sections(file, native), {}, native.step_count)
                signature, ports = interface.read(file)
                decoding = file.field("decoding")
                tables = {str(name): int(rows) for name, rows in decoding["tables"]}
                prepared = Prepared(bool(decoding["is_in_place"]), tables)
            runner = Runner(Program(recipe, planner.target), ports)
        settings = dataclasses.replace(settings, backends=planner.optimizer.backends)
        return Compiled(self, settings, signature, planner, runner, prepared)

    def verify(self, target: _native.Target, max_memory: int) -> tuple[bool, str, str]:
        """Whether a run here has the bits of the file's recording, any layer that differs, and that in words."""
        with _reporting_damage():
            file = layout.decoded(self._content)
        return file.verify(target, max_memory)


@contextlib.contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ParseError(f"the exported file is damaged: {cause}") from None


def _refuse_choices(settings: Settings, backends: Sequence[str]) -> None:
    if backends[0] != "CpuAcc":
        raise InvalidArgumentError(f"the first back end is {backends[0]}, but an exported file runs on CpuAcc")
    for name in ("winograd", "shapes", "seed", "signature"):
        if (value := getattr(settings, name)) != getattr(Settings(), name):
            raise InvalidArgumentError(f"{name} is {value!r}, but that was settled when the model was exported")


def _sections(file: _native.Exported, recipe: _native.Recipe) -> list[Section]:
    """They have names and steps, but no tensors."""
    layers = file.field("layers")
    starts = list(itertools.accumulate((layer["steps"] for layer in layers), initial=0))
    if starts != sorted(starts) or starts[-1] != recipe.step_count:
        raise ValueError("its layers have other steps than its recipe")
    sections = []
    for layer, steps in zip(layers, itertools.starmap(range, itertools.pairwise(starts))):
        if (target := layer["jumps_to"]) is not None and not (
            steps and type(target) is int and 0 <= target < len(layers)
        ):
            raise ValueError("a jump leads to no layer")
        sections.append(Section(Work(str(layer["workload"]), str(layer["name"]), "CpuAcc"), steps, (), (), (), target))
    return sections

"""Plans a model once more, since a loaded one has let its weights go, and writes the recipe."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph.definition import Signature
from armnn_py.graph.graph import Graph
from armnn_py.graph.refusals import first_few
from armnn_py.model.compiled import Compiled, definition_of, optimized
from armnn_py.model.decoding.preparation import Prepared, prepared
from armnn_py.model.exported import interface
from armnn_py.model.exported.layout import Data, Record, parts_of_file
from armnn_py.model.exported.recording import record_run
from armnn_py.planning.plan import Planner
from armnn_py.program import Program
from armnn_py.program.recipe import Recipe, Section
from armnn_py.system import storage


def export(compiled: Compiled, name: str | os.PathLike[str], inputs: Mapping[str, ArrayLike] | None) -> None:
    if not isinstance(name, (str, os.PathLike)):
        raise InvalidArgumentError(f"the path is a {type(name).__name__}; expected where to write the file")
    storage.check_writable(path := Path(name))
    storage.check_apart([path], compiled.origin.files())
    _refuse_python_steps(compiled.runner.program)
    planner, graph = optimized(definition_of(compiled.origin, compiled.settings), compiled.settings)
    graph, decoding = prepared(graph, compiled.signature)
    storage.write_all({path: parts_for(compiled.signature, planner, graph, planner.recipe(graph), decoding, inputs)})


def parts_for(
    signature: Signature,
    planner: Planner,
    graph: Graph,
    recipe: Recipe,
    decoding: Prepared,
    inputs: Mapping[str, ArrayLike] | None,
) -> Iterator[bytes | memoryview]:
    """The bytes of a file. `graph` has the recipe's ports."""
    data = Data()
    description = {
        "release": _native.Exported.RELEASE,
        "format": _native.Exported.FORMAT,
        "arithmetic": _native.Exported.ARITHMETIC,
        "recipe": _native.Exported.describe(recipe.native),
        "constants": list(map(data.add, _native.Exported.constants_of(recipe.native))),
        "layers": list(map(_layer, recipe.sections)),
        "decoding": {"is_in_place": decoding.is_in_place, "tables": list(decoding.tables.items())},
        **interface.describe(signature, graph, data),
    }
    if inputs is not None:
        description["recording"] = record_run(signature, planner, graph, recipe, inputs, data)
    return parts_of_file(description, data)


def _refuse_python_steps(program: Program) -> None:
    if layers := program.python_layers():
        raise UnsupportedError(
            f"the model cannot be exported, since {len(layers)} layer(s) need Python: {first_few(layers)}. A layer"
            " does if CpuAcc does not run it, or if it is configured during a run, which shapes= may prevent"
        )


def _layer(section: Section) -> Record:
    """For profiles."""
    work = section.work
    return {"name": work.layer, "workload": work.workload, "steps": len(section.steps), "jumps_to": section.jumps_to}

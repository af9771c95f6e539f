"""The steps that a builder has collected, and how they become a recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from armnn_py import _native
from armnn_py.program import specs
from armnn_py.program.expressions import Expressions
from armnn_py.program.recipe import PythonStep, Recipe, Section, SizedFunction, Work
from armnn_py.program.slots import Place, Slot, Storage
from armnn_py.tensor import TensorInfo
from armnn_py.tensor.conditions import Condition


class Label:
    """A place between two workloads, which jumps lead to."""


class Compute(NamedTuple):
    spec: specs.Spec
    in_place: int


class CallBack(NamedTuple):
    function: SizedFunction
    kernel: str


class ReadSizes(NamedTuple):
    variables: Sequence[int]


class Jump(NamedTuple):
    label: Label
    values: Mapping[int, int]  # by the variables that get them


class Step(NamedTuple):
    action: Compute | CallBack | ReadSizes | Jump
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    when: Sequence[int]  # it is skipped if any of these is 0


@dataclass
class Part:
    """What becomes a `Section`."""

    work: Work
    inputs: Sequence[TensorInfo] = ()
    outputs: Sequence[Slot] = ()
    labels: list[Label] = field(default_factory=list)
    # They are checked before its steps.
    conditions: list[Condition] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


class Port(NamedTuple):
    """As in cpp/runtime/recipe.hpp."""

    label: str
    nbytes: int
    shape: Sequence[int]
    rank: int
    expected: str
    updates: int = -1


def write_recipe(
    parts: Sequence[Part],
    inputs: dict[Storage, Port],
    outputs: dict[Storage, Port],
    in_place: int,
    name_steps: bool,
    definitions: Mapping[int, int],
) -> Recipe:
    last_reader = {x.storage: part for part in parts for step in part.steps for x in step.inputs}
    used = dict.fromkeys(x.storage for part in parts for step in part.steps for x in (*step.inputs, *step.outputs))
    constants = {id(storage.constant): storage.constant for storage in used if storage.constant is not None}
    temporaries = [storage for storage in used if storage.is_temporary]
    numbers = {key: number for number, key in enumerate([*inputs, *outputs, *constants, *temporaries])}

    def operands(slots: Sequence[Slot]) -> list[tuple[int, int]]:
        keys = (x.storage if x.storage.constant is None else id(x.storage.constant) for x in slots)
        return [(numbers[key], slot.offset_bytes) for key, slot in zip(keys, slots)]

    def places(slots: Sequence[Slot]) -> list[Place]:
        return [Place(*operand, slot.info) for operand, slot in zip(operands(slots), slots)]

    starts = [0]
    for part in parts:
        starts.append(starts[-1] + len(part.steps))
    labelled = {label: number for number, part in enumerate(parts) for label in part.labels}
    expressions = Expressions(definitions)
    writer = _native.RecipeWriter(expressions.number_of)
    python_steps, sections, last_sizing_step = {}, [], 0
    still_read = {*inputs, *outputs, *(storage for storage in temporaries if storage in last_reader)}
    for part, first in zip(parts, starts):
        layer = f"layer {part.work.layer!r} ({part.work.workload})" if name_steps and part.work.workload else ""
        for condition in part.conditions:
            writer.condition(*condition)
        jumps_to = None
        for number, (action, reads, writes, when) in enumerate(part.steps, first):
            common: tuple[Any, ...] = operands(reads), operands(writes), when, layer
            if isinstance(action, Compute):
                writer.compute(*action, *common)
            elif isinstance(action, CallBack):
                writer.call_back(*common)
                python_steps[number] = PythonStep(*action, places(reads), places(writes), layer)
            elif isinstance(action, ReadSizes):
                writer.read_sizes(action.variables, reads[0].info.data_type.itemsize, *common)
                last_sizing_step = number + 1
            else:
                jumps_to = labelled[action.label]
                writer.jump(starts[jumps_to], action.values.keys(), action.values.values(), *common)
                last_sizing_step = number + 1
            still_read -= {x.storage for x in reads if x.storage.is_temporary and last_reader[x.storage] is part}
        # The memory of an output that nothing reads later may hold anything.
        results = places([y for y in part.outputs if y.storage in still_read])
        steps = range(first, first + len(part.steps))
        sections.append(Section(part.work, steps, part.inputs, [y.info for y in part.outputs], results, jumps_to))

    sizes = [storage.nbytes for storage in temporaries]
    writer.buffers(list(inputs.values()), list(outputs.values()), list(constants.values()), sizes, in_place)
    return Recipe(writer.finish(expressions.listed), python_steps, sections, expressions.variables, last_sizing_step)

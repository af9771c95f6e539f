"""The sweeps that are derived from the written ones: what they reach, and that CpuAcc passes them.

`pytest --pyargs armnn_py.testing` runs all their cases. These tests take a seeded sample, to keep within CI's time.
"""

import dataclasses
import enum
import functools
import random

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing.cases import REFUSALS, SWEEPS
from armnn_py.testing.conformance import Examiner, topics_of
from armnn_py.testing.derived.fields import field_types, written_cases
from armnn_py.testing.subject import LocalSubject
from armnn_py.workloads.core import Descriptor
from tests.support import bits

# One case in so many is compared with CpuRef, and one in so many of those is also run on NEON.
THINNING = {"non_finite_values": (2, 1), "extreme_values": (3, 1), "block_sizes": (6, 3), "long_axes": (4, 3)}
USUAL_THINNING = 4, 2


def name_of(descriptor):
    return descriptor.__name__.removesuffix("Descriptor")


@functools.cache
def examiner():
    return Examiner(LocalSubject("CpuAcc", bits.TARGETS))


def checked_sample(descriptor):
    """Returns the cases for NEON."""
    kept = []
    for topic in (topic for topic in topics_of(descriptor) if topic.is_derived):
        here, there = THINNING.get(topic.function.__name__, USUAL_THINNING)
        with np.errstate(all="ignore"):
            cases = list(examiner().cases(topic))
        if topic.function.__name__ == "long_axes":
            assert any(max(x.shape, default=0) > 65_535 for case in cases for x in case.info.inputs)
        for number, case in enumerate(random.Random(topic.name).sample(cases, -(-len(cases) // here))):
            print(topic.name, case)  # pytest shows this if it fails
            if not examiner().check(case) and number % there == 0:
                kept.append(case)
    return kept


@pytest.mark.parametrize("descriptor", SWEEPS, ids=name_of)
def test_cpuacc_passes_and_has_the_same_bits_everywhere(descriptor, handed_over):
    cases = handed_over(lambda: checked_sample(descriptor))
    assert cases
    for case in cases:
        print(case)
        bits.RecordedCpuAcc([(bits.BEST, 2)]).run(case)


def values_in(value, path=()):
    """Pairs of a field's path and one of its values, also inside tuples and other descriptors."""
    if isinstance(value, Descriptor):
        for name, item in vars(value).items():
            yield from values_in(item, (*path, name))
    elif isinstance(value, tuple):
        for item in value:
            yield from values_in(item, path)
    else:
        yield path, value


def wanted_values(descriptor, path=()):
    for name, classes in field_types(descriptor).items():
        for cls in classes:
            if issubclass(cls, Descriptor):
                yield from wanted_values(cls, (*path, name))
            elif cls is bool or issubclass(cls, enum.Enum):
                yield from (((*path, name), value) for value in ((False, True) if cls is bool else cls))


def unswept(descriptor, all_params):
    seen = {pair for params in all_params for pair in values_in(params)}
    missing = [f"{'.'.join(path)}={value}" for path, value in wanted_values(descriptor) if (path, value) not in seen]
    fields = dataclasses.fields(descriptor)
    return missing + [f.name for f in fields if len({getattr(params, f.name) for params in all_params}) < 2]


@pytest.mark.host_only
@pytest.mark.parametrize("descriptor", SWEEPS, ids=name_of)
def test_every_field_varies_and_takes_every_value_of_its_enum(descriptor):
    """A value that no variation of a case can take needs a written case, or a `refuses` if it is never valid."""
    cases = [*written_cases(descriptor), *Examiner(LocalSubject("CpuRef")).seeds(descriptor).variations]
    refused = [refusal.params for refusal in REFUSALS if type(refusal.params) is descriptor]
    assert not unswept(descriptor, [*(case.params for case in cases), *refused])


@pytest.mark.host_only
def test_that_rule_can_fail():
    assert "function=ActivationFunction.GELU" in unswept(
        ann.ActivationDescriptor, [ann.ActivationDescriptor(function="relu")]
    )
    missing = unswept(ann.FullyConnectedDescriptor, [ann.FullyConnectedDescriptor(activation="relu")])
    assert {"gated=True", "activation.function=ActivationFunction.TANH", "rounding"} <= set(missing)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("descriptor", "axes"),
    [
        (ann.FullyConnectedDescriptor, {(0, -2), (0, -1), (1, -2), (1, -1), (2, -1)}),
        (ann.InstanceNormalizationDescriptor, {(0, -4), (0, -3), (0, -2), (0, -1), (1, -1)}),
    ],
)
def test_each_axis_goes_past_16_bits(descriptor, axes):
    [topic] = [topic for topic in topics_of(descriptor) if topic.function.__name__ == "long_axes"]
    inputs = [pair for case in examiner().cases(topic) for pair in enumerate(case.info.inputs)]
    assert axes <= {(n, axis - x.rank) for n, x in inputs for axis, size in enumerate(x.shape) if size > 65_535}

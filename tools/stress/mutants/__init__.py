"""Damaged copies of our own small models, each made from its number alone."""

import random
from collections.abc import Mapping
from typing import NamedTuple

from armnn_py.tensor import Array
from stress.mutants import originals
from stress.mutants.damage import damage_bytes, damage_onnx_fields, damage_tflite_fields

_KINDS = {
    "ONNX bytes": (originals.onnx_model, damage_bytes),
    "ONNX fields": (originals.onnx_model, damage_onnx_fields),
    "TFLite bytes": (originals.tflite_model, damage_bytes),
    "TFLite fields": (originals.tflite_model, damage_tflite_fields),
}


class Mutant(NamedTuple):
    content: bytes
    inputs: Mapping[str, Array]  # those of the original


def kind_of(number: int) -> str:
    return list(_KINDS)[number % len(_KINDS)]


def mutant(number: int) -> Mutant:
    """Neighbours share an original, which takes longer to make than to damage."""
    make, damage = _KINDS[kind_of(number)]
    (content, inputs), choices = make(number // 32), random.Random(number)
    while (damaged := damage(content, choices)) == content:
        pass
    return Mutant(damaged, inputs)

"""A classifier's best classes, and their names."""

import argparse
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.cli import text
from armnn_py.cli.inputs import Infos
from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.system.storage import reporting
from armnn_py.tensor import Array, TensorInfo

_USUAL_COUNT = 5
_NUMBERED = re.compile(r"(\d+)\s*[\s:,;]\s*(\S.*)")


def add_class_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("classifiers")
    group.add_argument(
        "--top", type=int, metavar="N", help=f"show the best classes; default with labels: {_USUAL_COUNT}"
    )
    group.add_argument("--labels", type=Path, metavar="FILE", help="the classes' names: one on each line, or JSON")


class Classes:
    def __init__(self, options: argparse.Namespace) -> None:
        if options.top is not None and options.top < 1:
            raise InvalidArgumentError(f"--top is {options.top}; expected 1 or more")
        self._count, self._path = options.top or (options.labels and _USUAL_COUNT), options.labels
        self._labels = read_labels(options.labels) if options.labels else None

    def best(self, outputs: Mapping[str, Array], infos: Infos) -> dict[str, list[dict[str, Any]]]:
        """For each output that is one row of scores, and as long as the labels. Empty if none were asked for."""
        if not self._count:
            return {}
        rows = {name: y for name, y in outputs.items() if y.size and y.size == max(y.shape, default=0)}
        if not rows:
            found = ", ".join(f"{name!r} is {text.shape(y.shape)}" for name, y in outputs.items())
            raise InvalidArgumentError(f"--top and --labels need an output that is one row of scores, but {found}")
        if not (named := {name: y for name, y in rows.items() if self._labels is None or len(self._labels) == y.size}):
            counts = " or ".join(str(y.size) for y in rows.values())
            raise InvalidArgumentError(
                f"{self._path} has {len(self._labels or ())} labels, and the model has {counts} classes;"
                " look for a heading, or for a class such as 'background' that only one of them has"
            )
        return {name: self._ranked(y, infos[name]) for name, y in named.items()}

    def _ranked(self, output: Array, info: TensorInfo) -> list[dict[str, Any]]:
        scores = output.astype(np.float64).ravel()
        if info.quantization:
            scores = (scores - info.quantization.offsets) * info.quantization.scales
        best = np.argsort(-scores, kind="stable")[: self._count].tolist()
        return [{"class": n, "label": self._labels and self._labels[n], "score": float(scores[n])} for n in best]


def read_labels(path: Path) -> Sequence[str]:
    with reporting("read", path):
        try:
            content = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise ParseError("it is not UTF-8 text; save it as that") from None
        if "\0" in content:
            raise ParseError("it is not UTF-8 text; save it as that")
        return _from_json(content) if path.suffix.lower() == ".json" else _from_lines(content)


def _from_lines(content: str) -> list[str]:
    """Where every line opens with a number of its own, from 0 on, that is its class."""
    lines = [label for line in content.split("\n") if (label := " ".join(line.split()))]
    numbered = {int(found[1]): found[2] for line in lines if (found := _NUMBERED.fullmatch(line))}
    return [numbered[n] for n in range(len(lines))] if numbered.keys() == set(range(len(lines))) else lines


def _from_json(content: str) -> list[str]:
    """A list, an object by class, or Hugging Face's config.json. Keras gives each class a code and then a name."""
    try:
        labels = json.loads(content)
        if isinstance(labels, dict):
            by_class = labels.get("id2label", labels)
            labels = [by_class[str(number)] for number in range(len(by_class))]
        if not isinstance(labels, list):
            raise TypeError
        return [str(label[-1] if isinstance(label, list) else label) for label in labels]
    except json.JSONDecodeError as error:
        raise ParseError(f"it is not JSON: {error}") from None
    except (LookupError, RecursionError, TypeError):
        raise ParseError('expected a list of names, or an object such as {"0": "cat", "1": "dog"}') from None

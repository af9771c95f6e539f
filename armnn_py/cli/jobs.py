"""Splits the inputs of `run` into runs: one for each of several files, or for each of ONNX's sets of test data."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from armnn_py.cli import files
from armnn_py.cli.inputs import Infos, is_data_set, split_name
from armnn_py.errors import InvalidArgumentError


class Job(NamedTuple):
    arguments: Sequence[str]
    source: Path | None = None  # what sets it apart from the others of a series


def jobs_of(arguments: Sequence[str], infos: Infos) -> list[Job]:
    series: list[tuple[str | None, Path]] = []
    shared = []
    are_alternatives = len(infos) == 1 and len(arguments) > 1
    for argument in arguments:
        name, source = split_name(argument, infos)
        if os.path.isdir(source) and not is_data_set(Path(source)):
            data_sets = sorted(filter(is_data_set, Path(source).glob("test_data_set*")), key=_in_counting_order)
            series += [(name, path) for path in data_sets or files.inputs_in(Path(source))]
        elif name is None and (are_alternatives or _is_one_of_several_sets(source, arguments)):
            series.append((name, Path(source)))
        else:
            shared.append(argument)
    if len({name for name, _ in series}) > 1:
        raise InvalidArgumentError("only one input can come from a folder of files")
    jobs = [Job([f"{name}={path}" if name is not None else str(path), *shared], path) for name, path in series]
    return jobs or [Job(shared)]


def _is_one_of_several_sets(source: str, arguments: Sequence[str]) -> bool:
    return os.path.isdir(source) and sum(map(os.path.isdir, arguments)) > 1


def _in_counting_order(path: Path) -> tuple[int, str]:
    return len(path.name), path.name

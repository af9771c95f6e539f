import hashlib
import os
import pickle
from pathlib import Path

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import bits  # noqa: E402

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--write-digests", type=Path, metavar="FOLDER", help="store the digests of each test's results")
    parser.addoption("--check-digests", type=Path, metavar="FOLDER", help="compare with those from another CPU")


def pytest_configure(config):
    # Importing readline sets it for child processes, such as pytest's workers, and the command would wrap its lines.
    os.environ.pop("COLUMNS", None)
    config.addinivalue_line("markers", "host_only: too slow for qemu, or needs a package that does not run there")


def pytest_collection_modifyitems(items):
    if bits.EMULATED:
        items[:] = [
            item
            for item in items
            if not (item.get_closest_marker("host_only") or item.get_closest_marker("hypothesis"))
        ]


def _file_name(item):
    return hashlib.sha256(item.nodeid.encode()).hexdigest()


@pytest.fixture
def handed_over(request):
    """Calls a function that is slow under qemu. A run that checks digests takes its result from the writer."""

    def call(function):
        name = f"{_file_name(request.node)}.pickle"
        if folder := request.config.getoption("--check-digests"):
            return pickle.loads((folder / name).read_bytes())
        result = function()
        if folder := request.config.getoption("--write-digests"):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(pickle.dumps(result))
        return result

    return call


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    bits.recorded.clear()
    result = yield
    name, digests = _file_name(item), "\n".join(bits.recorded)
    if folder := item.config.getoption("--write-digests"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(digests)
    if folder := item.config.getoption("--check-digests"):
        assert digests == (folder / name).read_text(), "the bits differ from the other CPU's"
    return result

"""What a release has exported, every later one opens."""

import json
import zipfile

import numpy as np
import pytest

from armnn_py import _native
from armnn_py.model.exported.opening import ExportedFile
from armnn_py.system import numpy_files
from armnn_py.system.target import make_target
from generate import fixture
from tests.support.bits import TARGETS

FIXTURES = sorted(fixture.FOLDER.glob("*.zip"))
AGAIN = (
    f"If {_native.Exported.RELEASE} is not released yet, run `{fixture.COMMAND}`. If it is, raise __version__ first,"
    " and see 'Changing a spec' in docs/exported-format.md."
)


def contents_of(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    files = {name: content for name, content in members.items() if name.endswith(".annx")}
    return json.loads(members["specs.json"]), files, members


def test_this_releases_fixture_has_every_spec_as_it_is():
    assert fixture.CURRENT in FIXTURES, f"This release has no fixture. Run `{fixture.COMMAND}`."
    (record, files, _), now = contents_of(fixture.CURRENT), fixture.record_of_specs()
    names = {*record["types"], *now["types"]}
    changed = sorted(name for name in names if record["types"].get(name) != now["types"].get(name))
    assert record == now, f"{', '.join(changed) or 'A version'} changed. {AGAIN}"
    assert not fixture.unused_operators(set().union(*map(fixture.features_of, files.values()))), AGAIN


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_a_spec_changes_only_with_a_migration(path):
    then, now = contents_of(path)[0], fixture.record_of_specs()
    changes = fixture.breaking_changes(then["types"], now["types"])
    advice = AGAIN if path == fixture.CURRENT else "Add a migration to cpp/exported/format.cpp."
    assert not changes or then["format"] < now["format"], f"Since {path.stem}: {'; '.join(changes)}. {advice}"


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"rows": "size", "mode": "member", "more": "member", "flag": "flag?"}, []),
        ({"rows": "integer", "mode": "member"}, ["A.rows is gone or has another type"]),
        ({"rows": "size"}, ["A.mode is gone or has another type"]),
        ({"rows": "size", "mode": "member", "depth": "size"}, ["A.depth is new and has no default"]),
    ],
)
def test_which_changes_need_a_migration(now, expected):
    assert (
        fixture.breaking_changes({"A": {"rows": "size", "mode": "member"}}, {"A": now, "B": {"x": "size"}}) == expected
    )


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_every_stored_file_gives_its_results(path):
    record, files, members = contents_of(path)
    advice = AGAIN if path == fixture.CURRENT else "See 'Changing a spec' in docs/exported-format.md."
    assert files
    for name, content in files.items():
        try:
            expected = numpy_files.decode_npy(members[name.removesuffix("annx") + "npy"])
            # Other arithmetic may round otherwise. Whole numbers may be quantised ones, and then differ by a step.
            finite = expected[np.isfinite(expected)]
            tolerance = 1 if np.all(finite % 1 == 0) else np.abs(finite).max() / 100
            np.testing.assert_allclose(fixture.recorded_run(content), expected, 0, tolerance)
            for target in TARGETS if record["arithmetic"] == _native.Exported.ARITHMETIC else ():
                passed, _, message = ExportedFile.copied(content).verify(make_target(*target), 2**30)
                assert passed, message
        except Exception as error:
            pytest.fail(f"{name}: {error}\n{advice}")

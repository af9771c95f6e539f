"""A job imports what it needs and no more, and nothing depends on what was imported before."""

import importlib
import json
import pkgutil

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import _public
from armnn_py.importers import tflite
from armnn_py.importers.tflite import node
from armnn_py.workloads.core.operator import _QUANTIZED_FORMS
from tests.support.command import python_output
from tests.support.models import asset

PUBLIC = {name: value for name, value in vars(_public).items() if not name.startswith("_")}


def in_new_python(program):
    return json.loads(python_output("-c", f"import json, sys, numpy as np, armnn_py as ann\n{program}"))


def test_every_public_name_is_there_and_listed():
    starred = {}
    exec("from armnn_py import *", starred)
    assert all(starred[name] is getattr(ann, name) is value for name, value in PUBLIC.items())
    assert set(dir(ann)) >= PUBLIC.keys() > {name for names in ann._SHORTCUTS.values() for name in names}
    for name in ("missing", "_missing", "a.b", ""):
        with pytest.raises(AttributeError, match="module 'armnn_py' has no attribute"):
            getattr(ann, name)


@pytest.mark.host_only
def test_a_tflite_job_leaves_the_rest_unimported():
    modules = in_new_python(f"""
model = ann.load({str(asset("models/mobilenet_v2_int8.tflite"))!r})
model.run({{name: np.zeros(x.shape, x.data_type.dtype) for name, x in model.inputs.items()}})
print(json.dumps(list(sys.modules)))""")
    libraries = {"ml_dtypes", "onnx", "tflite", "flatbuffers", "PIL", "rich"}
    own = {"ops", "checking", "workloads.catalog", "importers.tflite.recurrent", "graph.passes.fuse_attention"}
    assert "armnn_py.workloads.products.quantized" in modules
    assert set(modules).isdisjoint(libraries | {f"armnn_py.{name}" for name in own})


@pytest.mark.host_only
def test_a_back_end_lists_all_its_workloads_in_a_new_process():
    program = "from armnn_py.backends import CpuAcc\nprint(json.dumps([x.__name__ for x in CpuAcc.workloads.values()]))"
    assert set(in_new_python(program)) >= {
        name for name in PUBLIC if name.startswith("Neon") and name.endswith("Workload")
    }


@pytest.mark.host_only
def test_each_quantised_form_comes_with_its_own_family():
    """Otherwise a quantised layer would take the float form, in a process that has imported little."""
    program = """
import importlib, inspect
from armnn_py.workloads.core.operator import OPERATORS, Operator
homes, register = {}, Operator.__post_init__
def note(self):
    register(self)
    if self.is_quantized:
        home = next(x for x in inspect.stack(0) if x.function == "<module>").frame.f_globals["__name__"]
        homes[self.name] = [home, self.descriptor.__module__.rpartition(".")[0] + ".quantized"]
Operator.__post_init__ = note
list(OPERATORS)
print(json.dumps(homes))"""
    homes = in_new_python(program)
    assert homes.keys() == {form.name for form in _QUANTIZED_FORMS.values()}
    assert {name: home for name, (home, expected) in homes.items() if home != expected} == {}


def test_every_module_with_tflite_importers_is_a_listed_family():
    for module in pkgutil.iter_modules(tflite.__path__):
        importlib.import_module(f"{tflite.__name__}.{module.name}")
    homes = {importer.function.__module__.rpartition(".")[2] for importer in node.IMPORTERS.values()}
    assert homes - {"functools"} <= set(node._FAMILIES)


@pytest.mark.parametrize("data_type", ann.DataType)
def test_a_data_type_knows_its_size_without_its_library(data_type):
    assert (data_type.itemsize, data_type.value) == (data_type.dtype.itemsize, data_type.dtype.name)
    assert ann.DataType.of(np.empty(0, data_type.dtype).dtype) is data_type

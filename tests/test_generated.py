import importlib

import pytest

from generate import FILES, ROOT, onnx_operators, tflite_operators, tflite_schema

# These list what an installed library defines.
VERSIONS = {
    "onnx_operators": onnx_operators.VERSION,
    "tflite_operators": tflite_operators.VERSION,
    "tflite_schema": tflite_schema.VERSION,
}


@pytest.mark.host_only
@pytest.mark.parametrize("name", FILES)
def test_no_generated_file_is_stale(name):
    if not (ROOT / "armnn_py").exists():
        pytest.skip("the package is an installed one, and its sources are not here")
    written = FILES[name].read_text("utf-8")
    if VERSIONS.get(name, "") not in written:
        pytest.skip(f"the page was not written with {VERSIONS[name]}")
    assert written == importlib.import_module(f"generate.{name}").text(), "run: tools/python -m generate"

import onnx_support
import pytest


@pytest.mark.host_only
def test_the_page_of_operators_is_not_stale():
    written = onnx_support.PAGE.read_text()
    if onnx_support.VERSION not in written:
        pytest.skip(f"the page was not written with {onnx_support.VERSION}")
    assert written == onnx_support.page(), "run: tools/python tools/onnx_support.py"

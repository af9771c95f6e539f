import onnx_support
import pytest
import tflite_support


@pytest.mark.host_only
@pytest.mark.parametrize("tool", [onnx_support, tflite_support], ids=lambda tool: tool.__name__)
def test_the_page_of_operators_is_not_stale(tool):
    written = tool.PAGE.read_text()
    if tool.VERSION not in written:
        pytest.skip(f"the page was not written with {tool.VERSION}")
    assert written == tool.page(), f"run: tools/python tools/{tool.__name__}.py"

"""ResNet-18 as ONNX, around the weights of timm/resnet18.a1_in1k on Hugging Face."""

import numpy as np

from armnn_py.tensor import Array
from bench.peers import onnx_model


def normalized(pixels: Array) -> Array:
    """The input for an NCHW picture in 0 to 1."""
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
    return np.asarray((pixels - mean) / deviation)


def resnet18() -> bytes:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    stored = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    weights = {name.replace(".", "_"): value for name, value in stored.items() if value.dtype == np.float32}
    lines: list[str] = []

    def node(expression: str) -> str:
        lines.append(f"t{len(lines)} = {expression}")
        return f"t{len(lines) - 1}"

    def window(side: int, stride: int) -> str:
        return f"<kernel_shape = {[side] * 2}, strides = {[stride] * 2}, pads = {[side // 2] * 4}>"

    def unit(x: str, convolution: str, norm: str, stride: int) -> str:
        x = node(f"Conv {window(weights[f'{convolution}_weight'].shape[2], stride)} ({x}, {convolution}_weight)")
        return node(f"BatchNormalization({x}, {norm}_weight, {norm}_bias, {norm}_running_mean, {norm}_running_var)")

    x = node(f"Relu({unit('x', 'conv1', 'bn1', 2)})")
    x = node(f"MaxPool {window(3, 2)} ({x})")
    for block in (f"layer{stage}_{index}" for stage in range(1, 5) for index in range(2)):
        halves = f"{block}_downsample_0_weight" in weights
        inner = node(f"Relu({unit(x, f'{block}_conv1', f'{block}_bn1', 1 + halves)})")
        inner = unit(inner, f"{block}_conv2", f"{block}_bn2", 1)
        shortcut = unit(x, f"{block}_downsample_0", f"{block}_downsample_1", 2) if halves else x
        x = node(f"Relu({node(f'Add({inner}, {shortcut})')})")
    features = node(f"Flatten({node(f'GlobalAveragePool({x})')})")
    lines.append(f"y = Gemm <transB = 1> ({features}, fc_weight, fc_bias)")
    return onnx_model("\n".join(lines), {"x": np.empty((1, 3, 224, 224), np.float32)}, weights)

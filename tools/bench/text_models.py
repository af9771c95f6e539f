"""The shapes of a text detector and a text recogniser, with random weights, as PyTorch exports them."""

import io
import warnings
from typing import Any


def _export(forward: Any, modules: list[Any], example: tuple[int, ...], open_axes: dict[int, str]) -> bytes:
    import torch

    model = torch.nn.ModuleList(modules).eval()
    model.forward = forward
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        arguments: Any = {"input_names": ["x"], "dynamic_axes": {"x": open_axes}, "f": (file := io.BytesIO())}
        torch.onnx.export(model, (torch.zeros(example),), opset_version=17, dynamo=False, **arguments)
    return file.getvalue()


def _stages(widths: list[int], strides: list[Any]) -> list[Any]:
    """A stem, then pairs of separable convolutions."""
    from torch import manual_seed, nn

    def separable(inputs: int, outputs: int, stride: Any) -> list[Any]:
        depthwise = nn.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs)
        return [depthwise, nn.Hardswish(), nn.Conv2d(inputs, outputs, 1), nn.Hardswish()]

    manual_seed(0)
    pairs = (nn.Sequential(*separable(a, b, s), *separable(b, b, 1)) for a, b, s in zip(widths, widths[1:], strides))
    return [nn.Sequential(nn.Conv2d(3, widths[0], 3, 2, 1), nn.Hardswish()), *pairs]


def detector() -> bytes:
    """A feature pyramid and a map of probabilities, in the manner of DBNet."""
    import torch
    from torch import nn

    stem, *stages = _stages(widths := [16, 32, 64, 128, 256], [2] * 4)
    sides, smooth = [nn.Conv2d(width, 96, 1) for width in widths[1:]], [nn.Conv2d(96, 24, 3, 1, 1) for _ in stages]
    upward = [nn.ConvTranspose2d(24, 24, 2, 2), nn.ReLU(), nn.ConvTranspose2d(24, 1, 2, 2), nn.Sigmoid()]
    head = nn.Sequential(nn.Conv2d(96, 24, 3, 1, 1), nn.ReLU(), *upward)

    def forward(x: Any) -> Any:
        x = stem(x)
        levels = [side(x := stage(x)) for stage, side in zip(stages, sides)]
        for number in (2, 1, 0):
            levels[number] = levels[number] + nn.functional.interpolate(levels[number + 1], scale_factor=2)
        maps = [nn.functional.interpolate(smooth[n](y), scale_factor=2**n) for n, y in enumerate(levels)]
        return head(torch.cat(maps, 1))

    return _export(forward, [stem, *stages, *sides, *smooth, head], (1, 3, 64, 64), {0: "n", 2: "height", 3: "width"})


def recogniser() -> bytes:
    """Convolutions, two bidirectional LSTMs and a softmax over an alphabet, in the manner of CRNN."""
    from torch import nn

    features = nn.Sequential(*_stages([16, 64, 128, 256], [(2, 1), (2, 2), (2, 1)]), nn.AvgPool2d((3, 2)))
    lstm, letters = nn.LSTM(256, 96, 2, batch_first=True, bidirectional=True), nn.Linear(192, 6625)

    def forward(x: Any) -> Any:
        return letters(lstm(features(x).squeeze(2).transpose(1, 2))[0]).softmax(-1)

    return _export(forward, [features, lstm, letters], (1, 3, 48, 64), {0: "n", 3: "width"})

import enum


class Rounding(enum.Enum):
    """Whose arithmetic makes a quantised result. Tensors that are not quantised ignore it."""

    ARMNN = enum.auto()  # float32, with ties away from zero
    ONNX = enum.auto()  # float32, with ties to even
    TFLITE = enum.auto()  # that of LiteRT's reference kernel for the operator, mostly in fixed point

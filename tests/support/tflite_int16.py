"""Convolution nets with int16 activations and int8 weights, which are random."""

import math

import numpy as np

from tests.support.tflite_files import RELU, RELU6, SAME, Builder, window

_SCALE = 2e-4


class _Net:
    """Each layer's weights are scaled so that it keeps the spread of its data."""

    def __init__(self, bias_type):
        self.file, self.bias_type, self.random, self.channels = Builder(), bias_type, np.random.default_rng(0), {}

    def add(self, operator, x, *others, channels=None, scale=None, **options):
        result = self.file.tensor("int16", (scale or _SCALE * self.random.uniform(1, 1.5), 0))
        self.channels[result] = channels or self.channels[x]
        return self.file.add(operator, x, *others, out=result, **options)

    def weighted(self, x, shape, axis, bias_type):
        scales = self.random.uniform(0.8, 1.2, shape[axis]) / 55 / math.sqrt(math.prod(shape) / shape[axis])
        weights = self.file.constant(self.random.integers(-127, 128, shape, np.int8), (scales, 0, axis))
        units = scales * self.file.tensors[x]["quantization"][0]
        return weights, self.file.constant(
            (self.random.normal(0, 0.1, shape[axis]) / units).astype(bias_type), (units, 0)
        )

    def convolution(self, x, filters, kernel, strides=(1, 1), activation=0):
        constants = self.weighted(x, (filters, *kernel, self.channels[x]), 0, self.bias_type)
        return self.add("CONV_2D", x, *constants, channels=filters, **window(SAME, *strides, activation))

    def depthwise(self, x, stride):
        """LiteRT takes only an int64 bias for it."""
        constants = self.weighted(x, (1, 3, 3, self.channels[x]), 3, "int64")
        return self.add("DEPTHWISE_CONV_2D", x, *constants, **window(SAME, stride, stride, RELU6))

    def classified(self, x, classes):
        features = self.add("MEAN", x, [1, 2])
        constants = self.weighted(features, (classes, self.channels[x]), 0, self.bias_type)
        return self.add("SOFTMAX", self.add("FULLY_CONNECTED", features, *constants), scale=2**-15, beta=1.0)


def _resnet(net, x):
    """ResNet-8, for CIFAR."""
    x = net.convolution(x, 16, (3, 3), activation=RELU)
    for filters, stride in ((16, 1), (32, 2), (64, 2)):
        y = net.convolution(net.convolution(x, filters, (3, 3), (stride, stride), RELU), filters, (3, 3))
        x = x if stride == 1 else net.convolution(x, filters, (1, 1), (stride, stride))
        x = net.add("ADD", x, y, fused_activation_function=RELU)
    return net.classified(x, 10)


def _mobilenet(net, x):
    """MobileNetV1 at a quarter of its width."""
    x = net.convolution(x, 8, (3, 3), (2, 2), RELU6)
    for filters, stride in ((16, 1), (32, 2), (32, 1), (64, 2), (64, 1), (128, 2), *[(128, 1)] * 5, (256, 2), (256, 1)):
        x = net.convolution(net.depthwise(x, stride), filters, (1, 1), activation=RELU6)
    return net.classified(x, 10)


def _seanet(net, x):
    """An encoder of sound, in residual units."""
    x = net.convolution(x, 16, (1, 7))
    for filters, stride in ((32, 2), (64, 4), (128, 5)):
        y = net.convolution(net.add("LEAKY_RELU", x, alpha=0.2), filters // 2, (1, 3))
        x = net.add("ADD", x, net.convolution(net.add("LEAKY_RELU", y, alpha=0.2), filters // 2, (1, 1)))
        x = net.convolution(net.add("LEAKY_RELU", x, alpha=0.2), filters, (1, 2 * stride), (1, stride))
    return x


_NETS = {
    "resnet": (_resnet, (1, 32, 32, 3)),
    "mobilenet": (_mobilenet, (1, 96, 96, 3)),
    "seanet": (_seanet, (1, 1, 1600, 1)),
}


def convolution_net(kind, bias_type="int64"):
    """The file, and its inputs."""
    net, (add_layers, shape) = _Net(bias_type), _NETS[kind]
    x = net.file.input("x", shape, "int16", (_SCALE, 0))
    net.channels[x] = shape[-1]
    return net.file.build(add_layers(net, x)), {"x": net.random.integers(-9000, 9000, shape, np.int16)}

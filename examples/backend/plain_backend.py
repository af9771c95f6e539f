"""A back end in a package of its own, with two workloads in NumPy. Its pyproject.toml registers it as "Plain"."""

import numpy as np

import armnn_py as ann


def check_float32(info):
    if info.inputs[0].data_type is not ann.DataType.FLOAT32:
        raise ann.UnsupportedError(f"the data is {info.inputs[0].data_type}; only float32 is supported")


class PlainInstanceNormalizationWorkload(ann.ExternalWorkload, descriptor=ann.InstanceNormalizationDescriptor):
    @classmethod
    def check_support(cls, params, info):
        check_float32(info)
        if params.activation:
            raise ann.UnsupportedError("a fused activation is not supported")

    @classmethod
    def configure(cls, params, info, context):
        _, _, axes = params.data_layout.split(range(info.inputs[0].rank))
        per_channel = params.data_layout.join(1, -1, [1] * len(axes))

        def execute(inputs, outputs):
            x, *affine = inputs
            gamma, beta = (np.reshape(value, per_channel) for value in affine or (params.gamma, params.beta))
            mean, variance = cls.moments(x, axes)
            outputs[0][...] = (x - mean) / np.sqrt(variance + params.eps) * gamma + beta

        return execute

    @staticmethod
    def moments(x, axes):
        # Across the innermost axis NumPy keeps one running sum, which drifts in float32.
        return x.mean(axes, np.float64, keepdims=True), x.var(axes, np.float64, keepdims=True)


class PlainActivationWorkload(ann.ExternalWorkload, descriptor=ann.ActivationDescriptor):
    @classmethod
    def check_support(cls, params, info):
        check_float32(info)
        if params.function is not ann.ActivationFunction.RELU:
            raise ann.UnsupportedError(f"the function is {params.function.name}; only RELU is supported")

    @classmethod
    def configure(cls, params, info, context):
        return lambda inputs, outputs: np.maximum(inputs[0], 0, out=outputs[0])


backend = ann.WorkloadFactory("Plain", [PlainInstanceNormalizationWorkload, PlainActivationWorkload])

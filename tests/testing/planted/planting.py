"""Sound workloads, written as a back end's kernels are, and bugs as edits of their source."""

import inspect
from collections.abc import Callable
from typing import NamedTuple

import armnn_py as ann


class Sound(NamedTuple):
    descriptor: type
    accepts: Callable
    # configure(params, info, context) returns a function of the inputs, one by one, and then the outputs.
    configure: Callable

    def workload(self, configure=None, **declared):
        class Planted(ann.ExternalWorkload, descriptor=self.descriptor):
            @classmethod
            def check_support(cls, params, info):
                if not self.accepts(params, *info.inputs) or any(y.data_type.is_storage for y in info.outputs):
                    raise ann.UnsupportedError("not supported")

            @classmethod
            def configure(cls, params, info, context):
                kernel = (configure or self.configure)(params, info, context)
                return lambda inputs, outputs: kernel(*inputs, *outputs)

        return type(self.configure.__name__, (Planted,), declared)

    def bug(self, name, sweep, *edits):
        """`edits` are old and new text in turn. `sweep` is one that must find it."""
        BUGS[f"{self.configure.__name__}-{name}"] = Bug(self, sweep, edits)


class Bug(NamedTuple):
    sound: Sound
    sweep: str
    edits: tuple

    def workload(self, **declared):
        function = self.sound.configure
        source = inspect.getsource(function)
        source = source[source.index(f"def {function.__name__}(") :]
        for old, new in zip(self.edits[::2], self.edits[1::2], strict=True):
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        names = function.__globals__ | {"static": {}}
        exec(source, names)
        return self.sound.workload(names[function.__name__], **declared)


SOUND, BUGS = {}, {}


def sound(descriptor, accepts):
    def register(configure):
        return SOUND.setdefault(configure.__name__, Sound(descriptor, accepts, configure))

    return register


def float32(*inputs):
    return all(x.data_type is ann.DataType.FLOAT32 for x in inputs)


def is_relu(activation):
    """Or none at all."""
    return activation is None or activation.function.name == "RELU"

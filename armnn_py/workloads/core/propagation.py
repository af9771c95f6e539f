"""oneDNN's kinds of propagation, for the operators that also serve training."""

import enum


class PropagationKind(enum.Enum):
    """Which pass a workload computes. Each queue descriptor lists the tensors of the kinds that it takes."""

    FORWARD_INFERENCE = enum.auto()
    FORWARD_TRAINING = enum.auto()  # also writes what the backward pass needs
    BACKWARD = enum.auto()  # the gradients of the data and of the parameters
    BACKWARD_DATA = enum.auto()  # the gradient of the data alone

    @property
    def is_forward(self) -> bool:
        return self in (PropagationKind.FORWARD_INFERENCE, PropagationKind.FORWARD_TRAINING)

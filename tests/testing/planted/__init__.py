from tests.testing.planted import elementwise, movement, normalization, products, quantized, reductions, sequences  # noqa: F401
from tests.testing.planted.planting import BUGS, SOUND

__all__ = ["BUGS", "SOUND"]

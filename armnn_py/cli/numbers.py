"""Numbers, as people type them."""

import decimal
from decimal import Decimal


def read_number(text: str) -> Decimal | None:
    """Such as 3, +2, .5, 5., 1e-3, -inf or 1/255. Even a 64-bit integer keeps all its digits."""
    numerator, slash, denominator = text.partition("/")
    try:
        return decimal.Context(prec=60).divide(Decimal(numerator), Decimal(denominator if slash else 1))
    except ArithmeticError:
        return None

"""Numbers, as people type them."""

import argparse
import decimal
import re
from decimal import Decimal


def read_number(text: str) -> Decimal | None:
    """Such as 3, +2, .5, 5., 1e-3, -inf or 1/255. Even a 64-bit integer keeps all its digits."""
    numerator, slash, denominator = text.partition("/")
    try:
        return decimal.Context(prec=60).divide(Decimal(numerator), Decimal(denominator if slash else 1))
    except ArithmeticError:
        return None


def read_bytes(text: str) -> int:
    """Such as 4096, 2G or 1.5GiB, in powers of 1024, or 500MB, in powers of 1000."""
    if not (found := re.fullmatch(r"\s*(\d[\d_]*(?:\.\d+)?)\s*(?:([kmgt])(i?b?)|b)?\s*", text.lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is no amount of memory; expected bytes, or one such as 512M or 2G")
    power = " kmgt".index(found[2] or " ")
    return int(Decimal(found[1]) * (1000 if found[3] == "b" else 1024) ** power)

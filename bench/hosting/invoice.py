"""PRICING.cpy as a command."""

import sys
from decimal import ROUND_HALF_UP, Decimal


def share(amount: Decimal, rate: str) -> Decimal:
    return (amount * Decimal(rate)).quantize(Decimal("0.01"), ROUND_HALF_UP)


for line in sys.stdin:
    quantity = int(line[6:9])
    gross = quantity * Decimal(line[9:14]).scaleb(-2)
    discount = share(gross, "0.125" if quantity >= 100 else "0.05" if quantity >= 10 else "0")
    tax = share(gross - discount, "0.19")
    print(f"{line[:6]}{discount * 100:08.0f}{tax * 100:08.0f}{(gross - discount + tax) * 100:09.0f}")

"""PRICING.cpy as a worker. Amounts are in cents."""

import json
import sys


def share(amount: int, thousandths: int) -> int:
    return (amount * thousandths + 500) // 1000


def text(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


for line in sys.stdin:
    request = json.loads(line)
    (order,) = request["inputs"]["ORDERS"]
    quantity = int(order["QUANTITY"])
    gross = quantity * int(order["UNIT-PRICE"].replace(".", ""))
    discount = share(gross, 125 if quantity >= 100 else 50 if quantity >= 10 else 0)
    tax = share(gross - discount, 190)
    invoice = {
        "BILLED-TO": order["CUSTOMER"],
        "DISCOUNT": text(discount),
        "TAX": text(tax),
        "TOTAL": text(gross - discount + tax),
    }
    print(json.dumps({"case": request["case"], "exit": 0, "outputs": {"INVOICES": [invoice]}}), flush=True)

"""Seeded programs that check an order and work out its fee, as rules, as COBOL and with one boundary moved."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

FIELDS = ["AGE", "ITEMS", "MILES"]
KINDS = "GSBT"
Order = dict[str, int]


@dataclass(frozen=True)
class Test:
    """A field against a bound. A KIND is held as its position among the kinds."""

    field: str
    operator: str
    bound: int

    def holds(self, order: Order) -> bool:
        value, bound = order[self.field], self.bound
        truths = {"<": value < bound, "<=": value <= bound, ">": value > bound, ">=": value >= bound}
        return truths.get(self.operator, value == bound)


@dataclass(frozen=True)
class Rule:
    """A `check` refuses, an `extra` adds, a `waiver` clears the fee, and `tiers` add at the first that holds."""

    kind: str
    tests: tuple[Test, ...]
    needs_all: bool = False
    rates: tuple[int, ...] = ()

    def outcome(self, order: Order) -> int:
        truths = [test.holds(order) for test in self.tests]
        if self.kind == "tiers":
            return [*truths, True].index(True)
        return all(truths) if self.needs_all else any(truths)


def threshold(rng: random.Random, is_rare: bool) -> Test:
    is_upper, share = rng.random() < 0.5, rng.randint(8, 18) if is_rare else rng.randint(20, 60)
    operator = (">" if is_upper else "<") + rng.choice(["", "="])
    return Test(rng.choice(FIELDS), operator, 99 - share if is_upper else share)


def condition(rng: random.Random, kind: str) -> Rule:
    is_check, field = kind == "check", rng.choice(FIELDS)
    one, other = threshold(rng, is_check), threshold(rng, is_check)
    low, high = (
        (rng.randint(4, 12), rng.randint(86, 94)) if is_check else sorted(rng.sample(range(15, 90, 12), 2))
    )
    outside = Rule(kind, (Test(field, "<", low), Test(field, ">", high)))
    inside = Rule(kind, (Test(field, ">=", low), Test(field, "<=", high)), True)
    forms = [
        Rule(kind, (one,)),
        outside if is_check else inside,
        Rule(kind, (one, other) if one.field != other.field else (one,)),
        Rule(kind, tuple(rng.sample([threshold(rng, False), Test("KIND", "=", rng.randrange(4))], 2)), True),
    ]
    return replace(rng.choice(forms), rates=(rng.randint(2, 9),))


def program(rng: random.Random) -> list[Rule]:
    field, bounds = rng.choice(FIELDS), sorted(rng.sample(range(14, 90, 14), rng.randint(1, 3)), reverse=True)
    rates = tuple(rng.sample(range(10, 40), len(bounds) + 1))
    charges = [Rule("tiers", tuple(Test(field, ">", bound) for bound in bounds), rates=rates)]
    charges += [condition(rng, "extra") for _ in range(rng.randint(1, 3))]
    rng.shuffle(charges)
    checks = [condition(rng, "check") for _ in range(rng.randint(1, 3))]
    return checks + charges + [condition(rng, "waiver") for _ in range(rng.randint(0, 1))]


def orders(rng: random.Random, count: int) -> list[Order]:
    def order() -> Order:
        amount = 0 if rng.random() < 0.25 else rng.randint(1, 999)
        return {field: rng.randrange(100) for field in FIELDS} | {"KIND": rng.randrange(4), "AMOUNT": amount}

    return [order() for _ in range(count)]


def outcomes(rules: list[Rule], order: Order) -> Iterator[tuple[Rule, int]]:
    """The rules that an order comes to."""
    for rule in rules:
        yield rule, rule.outcome(order)
        if rule.kind == "check" and rule.outcome(order):
            return


def fee(rules: list[Rule], order: Order) -> int | None:
    total = 0
    for rule, outcome in outcomes(rules, order):
        if rule.kind == "check" and outcome:
            return None
        if rule.kind == "tiers" or (rule.kind == "extra" and outcome):
            total += order["AMOUNT"] * rule.rates[outcome if rule.kind == "tiers" else 0]
        total = 0 if rule.kind == "waiver" and outcome else total
    return total


def moved(rng: random.Random, rule: Rule) -> Rule:
    at = rng.choice([at for at, test in enumerate(rule.tests) if test.field != "KIND"])
    test = replace(rule.tests[at], bound=rule.tests[at].bound + rng.choice([-1, 1]) * rng.randint(1, 4))
    return replace(rule, tests=(*rule.tests[:at], test, *rule.tests[at + 1 :]))


ORDER = "".join(f"           05 {field} PIC 99.\n" for field in FIELDS)
LAYOUTS = {
    "ORDER.cpy": f"       01 GIVEN.\n           05 REF PIC 9(4).\n{ORDER}"
    "           05 KIND PIC X.\n           05 AMOUNT PIC 999.\n",
    "FEE.cpy": "       01 RESULT.\n           05 FEE-REF PIC 9(4).\n"
    "           05 VERDICT PIC X.\n           05 FEE PIC 9(6).\n",
}


def line(number: int, order: Order) -> str:
    fields = "".join(f"{order[field]:02}" for field in FIELDS)
    return f"{number:04}{fields}{KINDS[order['KIND']]}{order['AMOUNT']:03}"


def cobol(rng: random.Random, rules: list[Rule]) -> str:
    def text(test: Test) -> str:
        return (
            f"{test.field} {test.operator} {repr(KINDS[test.bound]) if test.field == 'KIND' else test.bound}"
        )

    lines = []
    for rule in rules:
        adds = [f"COMPUTE FEE = FEE + AMOUNT * {rate}" for rate in rule.rates]
        if rule.kind != "tiers":
            action = {
                "check": "MOVE 'R' TO VERDICT EXIT PARAGRAPH",
                "extra": adds[0],
                "waiver": "MOVE 0 TO FEE",
            }
            tests = (" AND " if rule.needs_all else " OR ").join(map(text, rule.tests))
            lines += [f"IF {tests}", action[rule.kind], "END-IF"]
            continue
        is_nested = rng.random() < 0.5
        lines += [] if is_nested else ["EVALUATE TRUE"]
        for test, add in zip(rule.tests, adds, strict=False):
            lines += [f"IF {text(test)}", add, "ELSE"] if is_nested else [f"WHEN {text(test)}", add]
        lines += (
            [adds[-1], *["END-IF"] * len(rule.tests)]
            if is_nested
            else ["WHEN OTHER", adds[-1], "END-EVALUATE"]
        )
    body = "".join(f"           {it}\n" for it in lines)
    return f"""\
       IDENTIFICATION DIVISION.
       PROGRAM-ID. TARIFF.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT ORDERS ASSIGN TO "ORDERS" LINE SEQUENTIAL.
           SELECT FEES ASSIGN TO "FEES" LINE SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD ORDERS.
       COPY "ORDER.cpy".
       FD FEES.
       COPY "FEE.cpy".
       PROCEDURE DIVISION.
           OPEN INPUT ORDERS OUTPUT FEES.
       NEXT-ORDER.
           READ ORDERS AT END CLOSE ORDERS FEES GOBACK END-READ
           MOVE REF TO FEE-REF MOVE 'A' TO VERDICT MOVE 0 TO FEE
           PERFORM PRICE WRITE RESULT GO TO NEXT-ORDER.
       PRICE.
{body}           .
"""

"""Proving the three twins from an empty cache, against Why3 on equivalent programs with the same z3."""

import os
import tempfile
from pathlib import Path

from timing import REPOSITORY, YANG, at_most, run, side_by_side

SUBJECTS = ["bill-payment", "monthly-interest", "valid-decimal"]


def prove(cache: str | Path) -> None:
    os.environ["YANG_CACHE"] = str(cache)
    for subject in SUBJECTS:
        run([YANG, "prove", REPOSITORY / "specs" / subject / "twin.rs"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        why3 = ["why3", "-C", f"{folder}/why3.conf"]
        run([*why3, "config", "detect"])

        def peer() -> None:
            # Each function is one goal, which is Why3's fastest way. It exits 0 only if all are valid.
            for subject in SUBJECTS:
                run([*why3, "prove", "-P", "z3", REPOSITORY / "bench/why3" / f"{subject}.mlw"])

        cold, warm, theirs = side_by_side(
            lambda: prove(tempfile.mkdtemp(dir=folder)), lambda: prove(f"{folder}/kept"), peer
        )
    detail = f"{cold * 1000:.0f} ms against {theirs * 1000:.0f} ms; unchanged, {warm * 1000:.0f} ms"
    at_most("proving the three twins, against Why3", cold / theirs, 0.5, detail)


if __name__ == "__main__":
    main()

"""Two `command` sides, against starting the same processes bare and against parity-check."""

import json
import os
import random
import tempfile
from pathlib import Path

from timing import YANG, at_least, at_most, run, side_by_side

CASES = 1000
PEER_CASES = 200

PROGRAM = """\
       IDENTIFICATION DIVISION.
       PROGRAM-ID. FEE.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       01  GIVEN   PIC X(9).
       01  FEE     PIC 9(7)V99.
       PROCEDURE DIVISION.
           ACCEPT GIVEN FROM COMMAND-LINE
           IF GIVEN = SPACES ACCEPT GIVEN END-IF
           COMPUTE FEE = {formula}
           DISPLAY FEE
           GOBACK.
"""

# With the probe off, a GnuCOBOL executable is started afresh for each case, as xargs starts it.
SPEC = """\
[original]
command = ["{root}/old"]
probe = false
[replacement]
command = ["{root}/new"]
probe = false
[corpus]
files = ["%s"]
"""

WRAPPER = """\
import subprocess
def old(text): return subprocess.run(["{folder}/old"], input=text, capture_output=True, text=True).stdout
def new(text): return subprocess.run(["{folder}/new"], input=text, capture_output=True, text=True).stdout
"""


def prepare(folder: Path) -> None:
    formulas = {"old": "FUNCTION NUMVAL (GIVEN) / 100", "new": "0.01 * FUNCTION NUMVAL (GIVEN)"}
    for name, formula in formulas.items():
        (folder / f"{name}-fee.cbl").write_text(PROGRAM.format(formula=formula))
        run(["cobc", "-x", "-o", name, f"{name}-fee.cbl"], folder)
    values = [str(value) for value in random.Random(1).sample(range(10**9), CASES)]
    for name, count in {"all": CASES, "few": PEER_CASES}.items():
        (folder / f"{name}.csv").write_text("\n".join(["stdin", *values[:count]]) + "\n")
        (folder / f"{name}.toml").write_text(SPEC % f"{name}.csv")
    (folder / "values").write_text("\n".join(values) + "\n")
    (folder / "pair.py").write_text(WRAPPER.format(folder=folder))
    calls = (json.dumps({"args": [value]}) + "\n" for value in values[:PEER_CASES])
    (folder / "calls.jsonl").write_text("".join(calls))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        xargs = f"for side in old new; do xargs -P {os.cpu_count()} -n 1 ./$side < values; done > /dev/null"
        ours, bare = side_by_side(
            lambda: run([YANG, "run", "all.toml"], folder), lambda: run(["sh", "-c", xargs], folder), rounds=3
        )
        at_most("time of two commands, to bare xargs", ours / bare, 1.15, f"{ours:.2f} s and {bare:.2f} s")
        ours, peer = side_by_side(
            lambda: run([YANG, "run", "few.toml"], folder),
            lambda: run(["parity", "compare", "pair:old", "pair:new", "--calls", "calls.jsonl"], folder),
            rounds=1,
        )
        rates = f"{PEER_CASES / ours:.0f} and {PEER_CASES / peer:.0f} a second"
        at_least("cases a second, to parity-check", peer / ours, 5, rates)


if __name__ == "__main__":
    main()

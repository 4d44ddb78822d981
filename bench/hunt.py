"""Times `yang hunt` and Hypothesis on the faults planted in bench/faults, ten seconds at most each.

The replacement is the original with one fault, built with no probe, so neither tool sees inside it.
Both are timed as whole commands, from start to a shrunk finding, with the programs already compiled.
Hypothesis is also timed from its first example to its first failure alone.

Name programs as arguments to take only their faults.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from timing import REPOSITORY, YANG, at_least, at_most, run

FAULTS = REPOSITORY / "bench" / "faults"
SECONDS = 10
# Hypothesis may shrink for this long after its ten seconds.
SHRINKING = 5


@dataclass(frozen=True)
class Fault:
    program: str
    kind: str
    old: str
    new: str


def plant(fault: Fault, folder: Path) -> None:
    """Makes a spec of a program against its faulty copy, and compiles both for both tools."""
    shutil.copytree(FAULTS / fault.program, folder)
    source = (folder / "OLD.cbl").read_text()
    if source.count(fault.old) != 1:
        sys.exit(f"{fault.old!r} must stand once in {fault.program}/OLD.cbl")
    name = f"PROGRAM-ID. {fault.program.upper()}"
    (folder / "NEW.cbl").write_text(
        source.replace(fault.old, fault.new).replace(name, "PROGRAM-ID. REWRITTEN")
    )
    spec = "[original]\ncobol = ['OLD.cbl']\n[replacement]\ncobol = ['NEW.cbl']\nprobe = false\n"
    for layout in sorted(folder.glob("*.cpy")):
        role = "output" if layout.stem == "RESULT" else "input"
        spec += f"[data.{layout.stem}]\nrole = '{role}'\nlayout = '{layout.name}'\n"
    (folder / "yang.toml").write_text(spec)
    run([YANG, "hunt", "--cases", "1"], folder, exits=(0, 1))
    for side in ("OLD", "NEW"):
        run(["cobc", "-m", "-o", f"{side}.so", f"{side}.cbl"], folder)


def hunt(folder: Path) -> float | None:
    """The seconds until `yang hunt` has reported a divergence, if it does."""
    start = time.perf_counter()
    result = run(
        [YANG, "hunt", "--first", "--seconds", str(SECONDS), "--format", "json"], folder, exits=(0, 1)
    )
    taken = time.perf_counter() - start
    return (
        taken if any(finding["kind"] == "divergence" for finding in json.loads(result)["findings"]) else None
    )


def hypothesis(fault: Fault, folder: Path) -> tuple[float, float] | None:
    """The seconds of the whole command, and of its search alone, if it finds a difference."""
    command = [sys.executable, str(FAULTS / "peer.py"), fault.program.upper(), str(SECONDS), str(SHRINKING)]
    start = time.perf_counter()
    found = run(command, folder).strip()
    return (time.perf_counter() - start, float(found)) if found else None


def main() -> None:
    faults = [Fault(**entry) for entry in tomllib.loads((FAULTS / "faults.toml").read_text())["fault"]]
    faults = [fault for fault in faults if fault.program in sys.argv[1:] or len(sys.argv) == 1]
    times: list[tuple[float | None, tuple[float, float] | None]] = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, fault in enumerate(faults):
            folder = Path(scratch) / str(number)
            plant(fault, folder)
            ours, theirs = hunt(folder), hypothesis(fault, folder)
            times.append((ours, theirs))
            shown = [
                "missed" if taken is None else f"{taken:.3f} s" for taken in (ours, *(theirs or (None, None)))
            ]
            print(
                f"{fault.program:9}{fault.kind:42} hunt {shown[0]:9} Hypothesis {shown[1]:9} (search {shown[2]})",
                flush=True,
            )

    found = [sum(pair[side] is not None for pair in times) for side in (0, 1)]
    at_least(
        "planted faults that hunt finds", found[0] / len(times), 1, f"{found[0]} found; Hypothesis {found[1]}"
    )
    # A miss counts as the limit, which flatters whoever missed.
    median = statistics.median(SECONDS if ours is None else ours for ours, _ in times)
    for index, what in enumerate(("Hypothesis", "Hypothesis's search alone")):
        peer = statistics.median(SECONDS if theirs is None else theirs[index] for _, theirs in times)
        at_most(
            f"median time to a finding, against {what}",
            median / peer,
            0.1,
            f"{median:.3f} s against {peer:.3f} s",
        )


if __name__ == "__main__":
    main()

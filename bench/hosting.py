"""What hosting saves: resident programs, a forked executable, Python and Java commands, and indexed files kept in memory."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import YANG, at_least, run, side_by_side

STARTS = 1000
QUANTITIES = 200
ORDER = "00000701201999"
STREAMS = """
[data.ORDERS]
role = "input"
via = "stdin"
layout = "ORDER.cpy"
framing = "lines"
[data.INVOICES]
role = "output"
via = "stdout"
layout = "INVOICE.cpy"
framing = "lines"
"""
FILES = "\n".join(line for line in STREAMS.splitlines() if not line.startswith("via"))
KEYED = {"CUSTOMERS": "input", "TARIFFS": "input", "BALANCES": "update", "VOLUMES": "update"}


def spec(folder: Path, original: str, replacement: str, data: str, cases: int) -> str:
    prices = f"{{ from = 0.01, to = {cases / QUANTITIES / 100:.2f} }}"
    ranges = f"CUSTOMER = 7, QUANTITY = {{ from = 1, to = {QUANTITIES} }}, UNIT-PRICE = {prices}"
    text = (
        f"[original]\n{original}\n[replacement]\n{replacement}\n{data}\n[corpus]\nranges = [{{ {ranges} }}]\n"
    )
    name = f"{len(list(folder.glob('*.toml')))}.toml"
    (folder / name).write_text(text)
    return name


def against_its_rewrite(folder: Path, program: str, data: str, cases: int) -> str:
    """A spec in which the replacement is other COBOL source, with one statement put another way."""
    pricing = (folder / "PRICING.cpy").read_text().replace("ADD TAX TO TOTAL", "COMPUTE TOTAL = TOTAL + TAX")
    source = (folder / f"{program}.cbl").read_text().replace('       COPY "PRICING.cpy".\n', pricing)
    (folder / f"NEW-{program}.cbl").write_text(source)
    return spec(folder, f'cobol = ["{program}.cbl"]', f'cobol = ["NEW-{program}.cbl"]', data, cases)


def against_xargs(folder: Path, what: str, program: str, name: str, cases: int, goal: float) -> None:
    (folder / "ORDERS").write_text(ORDER)
    xargs = f"seq {STARTS} | DD_INVOICES=/dev/null xargs -P {os.cpu_count()} -n 1 ./{program} > /dev/null"
    ours, bare = side_by_side(
        lambda: run([YANG, "run", name], folder), lambda: run(["sh", "-c", xargs], folder), rounds=2
    )
    rates = f"{cases / ours:,.0f} and {STARTS / bare:,.0f} a second"
    at_least(f"cases a second of {what}, to xargs", cases / ours / (STARTS / bare), goal, rates)


def rewrite_against_xargs(folder: Path, what: str, command: list[str], cases: int, goal: float) -> None:
    """A whole run, with COBOL as the original, against only starting the rewrite for each case."""
    name = spec(folder, 'cobol = ["STREAMS.cbl"]', f"command = {json.dumps(command)}", STREAMS, cases)
    (folder / "ORDERS").write_text(ORDER)
    starts, words = 200, " ".join(command).replace("{root}", ".")
    xargs = f"seq {starts} | xargs -P {os.cpu_count()} -n 1 sh -c 'exec {words} < ORDERS' > INVOICES"
    ours, bare = side_by_side(
        lambda: run([YANG, "run", name], folder), lambda: run(["sh", "-c", xargs], folder), rounds=2
    )
    rates = f"{cases / ours:,.0f} and {starts / bare:,.0f} a second"
    at_least(f"cases a second of {what} with routes, to xargs", cases / ours / (starts / bare), goal, rates)


def against_glue(folder: Path, cases: int) -> None:
    """The whole run on one core, both sides in it, against what the original alone would take."""
    (folder / "flat").write_text("".join(f"{key:06}{key:014}{'':80}" for key in range(1, 51)))
    data = STREAMS + "".join(
        f'[data.{name}]\nrole = "{role}"\nlayout = "ENTRY.cpy"\nframing = "indexed"\n'
        'key = ["KEYED-ID"]\nfile = "flat"\n'
        for name, role in KEYED.items()
    )
    name = against_its_rewrite(folder, "POSTING", data, cases)
    loads = [f"./TRANSFER load flat {name}" for name in KEYED]
    unloads = [f"./TRANSFER unload {name}.out {name}" for name, role in KEYED.items() if role == "update"]
    glue = " && ".join([*loads, f"echo {ORDER} | ./POSTING", *unloads])
    ours, theirs = side_by_side(
        lambda: run([YANG, "run", name, "--jobs", "1"], folder),
        lambda: run(["sh", "-c", glue], folder),
        rounds=3,
    )
    times = f"{theirs * 1000:.1f} ms and {ours / cases * 1000:.3f} ms a case"
    at_least("time to load, run and unload four indexed files, to ours", theirs / (ours / cases), 20, times)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(Path(__file__).with_suffix(""), Path(temporary) / "hosting"))
        for program in ["STREAMS", "FILES", "POSTING", "TRANSFER"]:
            run(["cobc", "-x", f"{program}.cbl"], folder)
        for program, data in [("STREAMS", STREAMS), ("FILES", FILES)]:
            name = against_its_rewrite(folder, program, data, 400_000)
            against_xargs(folder, f"COBOL against COBOL, on {program.lower()}", program, name, 400_000, 200)
        worker = 'worker = ["python3", "{root}/pricing.py"]'
        name = spec(folder, 'command = ["{root}/STREAMS"]', worker, STREAMS, 10_000)
        against_xargs(folder, "an executable with no source against a worker", "STREAMS", name, 10_000, 4)
        run(["javac", "Pricing.java"], folder)
        rewrite_against_xargs(folder, "a Python command", [sys.executable, "{root}/invoice.py"], 10_000, 10)
        rewrite_against_xargs(folder, "a Java command", ["java", "-cp", "{root}", "Pricing"], 20_000, 30)
        against_glue(folder, 2000)


if __name__ == "__main__":
    main()

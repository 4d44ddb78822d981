"""Times `yang diff` beside compara and DuckDB, on two files with planted differences.

YANG_BENCH_PAIR may name a folder that holds a pair of a million rows: a.csv and b.csv, the same
rows as EBCDIC records in a.dat and b.dat, their copybook tran.cpy, and planted.tsv, whose lines
begin with `changed`, `missing` or `extra`, the key and the column. Without it a pair is made here.
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import YANG, at_most, run, side_by_side

ROWS = 1_000_000
# Each column's name, picture and width in bytes.
FIELDS = [
    ("id", "X(16)", 16),
    ("branch", "X(4)", 4),
    ("batch", "9(4) COMP", 2),
    ("channel", "X(12)", 12),
    ("memo", "X(90)", 90),
    ("amount", "S9(9)V99", 11),
    ("balance", "S9(11)V99 COMP-3", 7),
    ("payee", "9(9)", 9),
    ("payee_name", "X(40)", 40),
    ("region", "X(8)", 8),
    ("account", "9(16) COMP-3", 9),
    ("posted", "X(26)", 26),
]
FILLER = 350 - sum(width for _, _, width in FIELDS)
WORDS = ["Harbour", "Meadow", "Granite", "Juniper", "Lantern", "Orchard", "Summit", "Willow"]

DUCKDB = """
import sys, duckdb
names = open(sys.argv[1]).readline().strip().split(",")
changed = " OR ".join(f"l.{name} IS DISTINCT FROM r.{name}" for name in names)
table = "read_csv(?, all_varchar = true)"
query = f"SELECT * FROM {table} l FULL JOIN {table} r ON l.id = r.id WHERE {changed}"
print(len(duckdb.execute(query, sys.argv[1:]).fetchall()))
"""

Row = list[str]
Planted = set[tuple[str, str, str]]


def new_row(chance: random.Random, number: int) -> Row:
    def below(limit: int) -> int:
        return int(chance.random() * limit)

    def money(limit: int) -> str:
        return f"{'-' * (below(6) == 0)}{below(limit) + 1}.{below(100):02}"

    payee = f"{WORDS[below(8)]} {WORDS[below(8)]}"
    return [
        f"{number:016}",
        f"B{below(40):02}",
        str(below(9000) + 1),
        WORDS[below(8)].upper(),
        f"Order {below(10**5)} with {payee}",
        money(20_000),
        money(10**8),
        str(10**8 + below(10**8)),
        payee,
        f"R{below(10**4):04}",
        str(10**15 + below(10**15)),
        f"2025-{below(12) + 1:02}-{below(28) + 1:02}T{below(24):02}:{below(60):02}:00.{below(10**6):06}",
    ]


def stored(value: str, picture: str, width: int) -> bytes:
    """A value as a mainframe stores it."""
    if picture.startswith("X"):
        return value.ljust(width).encode("cp037")
    digits = value.lstrip("-").replace(".", "")
    sign = "f" if picture[0] != "S" else "d" if value[0] == "-" else "c"
    if picture.endswith("COMP"):
        return int(digits).to_bytes(width, "big")
    if picture.endswith("COMP-3"):
        return bytes.fromhex((digits + sign).zfill(2 * width))
    return digits[:-1].zfill(width - 1).encode("cp037") + bytes.fromhex(sign + digits[-1])


def make_pair(folder: Path, rows: int) -> Path:
    """The replacement is shuffled, and has 100 cells changed, 10 rows missing and 10 extra."""
    chance = random.Random(rows)
    original = [new_row(chance, 2 * number) for number in range(rows)]
    replacement = chance.sample(original, rows)
    planted = [("missing", replacement.pop()[0], "") for _ in range(10)]
    for at in range(100):
        row, column = list(replacement[at]), 1 + at % (len(FIELDS) - 1)
        row[column] = row[column][:-1] + ("7" if row[column][-1] != "7" else "3")
        replacement[at] = row
        planted.append(("changed", row[0], FIELDS[column][0]))
    for number in chance.sample(range(rows), 10):
        replacement.append(new_row(chance, 2 * number + 1))
        planted.append(("extra", replacement[-1][0], ""))
    chance.shuffle(replacement)

    folder.mkdir()
    for name, table in (("a", original), ("b", replacement)):
        with open(folder / f"{name}.csv", "w") as text, open(folder / f"{name}.dat", "wb") as records:
            text.write(",".join(field[0] for field in FIELDS) + "\n")
            for row in table:
                text.write(",".join(row) + "\n")
                fields = (stored(value, *field[1:]) for value, field in zip(row, FIELDS, strict=True))
                records.write(b"".join(fields) + b"\x40" * FILLER)
    clauses = [f"TRAN-{name.upper().replace('_', '-')} PIC {picture}" for name, picture, _ in FIELDS]
    items = "".join(f"           05 {clause}.\n" for clause in [*clauses, f"FILLER PIC X({FILLER})"])
    (folder / "tran.cpy").write_text("       01 TRAN.\n" + items)
    (folder / "planted.tsv").write_text("".join("\t".join(line) + "\n" for line in planted))
    return folder


def derive(
    pair: Path, folder: Path, rewrite: Callable[[list[bytes], int], list[bytes]], copies: int = 1
) -> Path:
    """Another CSV pair: `rewrite` takes a side's lines, header first, and the number of the copy."""
    folder.mkdir()
    for name in ("a.csv", "b.csv"):
        lines = (pair / name).read_bytes().splitlines()
        with open(folder / name, "wb") as file:
            file.writelines(b"\n".join(rewrite(lines, copy)) + b"\n" for copy in range(copies))
    return folder


def quoted(lines: list[bytes], _: int) -> list[bytes]:
    return [b'"' + line.replace(b",", b'","') + b'"' for line in lines]


def rekeyed(lines: list[bytes], copy: int) -> list[bytes]:
    return [b"%d" % copy + line[1:] for line in lines[1:]] if copy else lines


def planted_in(pair: Path, copies: int = 1) -> Planted:
    lines = [line.split("\t") for line in (pair / "planted.tsv").read_text().splitlines()]
    return {(kind, f"{copy}{key[1:]}", column) for kind, key, column, *_ in lines for copy in range(copies)}


def yang(
    scratch: Path, files: tuple[Path, Path], planted: Planted, *flags: str | Path, heap_kib: int = 0
) -> Callable[[], object]:
    """The work of one diff, once it has been seen to list exactly what was planted."""
    command: list[str | Path] = [YANG, "diff", *files, "--key", "id", *flags]
    if heap_kib:
        command = ["sh", "-c", f'ulimit -d {heap_kib} && exec "$@"', "sh", *command]
    result = json.loads(run([*command, "--format", "json"], cwd=scratch, exits=(1,)))
    listed = []
    for difference in (each for finding in result["findings"] for each in finding["differences"]):
        kind = "changed" if difference["field"] else "missing" if difference["original"] else "extra"
        column = (difference["field"] or "").removeprefix("TRAN-").lower().replace("-", "_")
        listed.append((kind, difference["key"][0], column))
    if sorted(listed) != sorted(planted):
        sys.exit(f"{command} did not list what was planted: {sorted(set(listed) ^ planted)[:10]}")
    return lambda: run(command, cwd=scratch, exits=(1,))


def csvs(pair: Path) -> tuple[Path, Path]:
    return pair / "a.csv", pair / "b.csv"


def compara(pair: Path) -> Callable[[], object]:
    return lambda: run(["compara", "compare", *csvs(pair), "-k", "id"], exits=(1,))


def race(
    what: str, ours: Callable[[], object], theirs: Callable[[], object], goal: float, rounds: int = 5
) -> None:
    seconds = side_by_side(ours, theirs, rounds=rounds)
    at_most(what, seconds[0] / seconds[1], goal, f"{seconds[0]:.4f} s against {seconds[1]:.4f} s")


def main(scratch: Path) -> None:
    given = os.environ.get("YANG_BENCH_PAIR")
    pair = Path(given).resolve() if given else make_pair(scratch / "pair", ROWS)
    planted = planted_in(pair)
    ebcdic: list[str | Path] = ["--layout", pair / "tran.cpy", "--encoding", "cp037"]
    plain = yang(scratch, csvs(pair), planted)
    race("diff, CSV against CSV, of compara's time", plain, compara(pair), 0.5)
    records = yang(scratch, (pair / "a.dat", pair / "b.dat"), planted, *ebcdic)
    race("diff, EBCDIC against EBCDIC, of compara's time on CSV", records, compara(pair), 0.6)
    mixed = yang(scratch, (pair / "a.dat", pair / "b.csv"), planted, *ebcdic)
    duckdb: list[str | Path] = [sys.executable, "-c", DUCKDB, *csvs(pair)]
    race("diff, EBCDIC against CSV, of DuckDB's time on CSV", mixed, lambda: run(duckdb), 1, rounds=3)

    in_quotes = derive(pair, scratch / "quoted", quoted)
    race(
        "diff, every field quoted, of compara's time",
        yang(scratch, csvs(in_quotes), planted),
        compara(in_quotes),
        0.5,
    )
    small = make_pair(scratch / "small", 1000)
    ours = yang(scratch, csvs(small), planted_in(small))
    race("diff, a thousand rows, of compara's time", ours, compara(small), 0.5, rounds=100)

    large, all_planted = csvs(derive(pair, scratch / "large", rekeyed, 10)), planted_in(pair, 10)
    tenfold = yang(scratch, large, all_planted)
    race("diff, ten times the rows, of the time", tenfold, plain, 12, rounds=3)
    capped = yang(scratch, large, all_planted, heap_kib=256 * 1024)
    print(f"       diff, ten times the rows, in a heap of 256 MiB: {side_by_side(capped, rounds=1)[0]:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

"""Times `yang decode` beside copybook-cli, from EBCDIC records to a file of JSON Lines.

The records are those of diff.py, or a.dat and tran.cpy in the folder that YANG_BENCH_PAIR names.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from diff import make_pair
from timing import REPOSITORY, YANG, at_least, run, side_by_side

PEER_VERSION = "0.6.1"
ROWS = 200_000


def find_peer() -> str:
    """copybook-cli, which is only ever run as a separate program."""
    home = REPOSITORY / "target" / "tools" / "copybook"
    found = shutil.which("copybook") or shutil.which(home / "bin" / "copybook")
    if not found:
        run(["cargo", "install", "copybook-cli", "--version", PEER_VERSION, "--root", home])
    return str(found or home / "bin" / "copybook")


def require_same_values(ours: Path, theirs: Path) -> None:
    """The peer pads text and numbers, so values are compared without that."""
    with open(ours) as our_lines, open(theirs) as their_lines:
        for number, (line, their_line) in enumerate(zip(our_lines, their_lines, strict=True)):
            if number % 1000:
                continue
            their_record = json.loads(their_line)
            for name, value in json.loads(line).items():
                other = str(their_record[name]).rstrip()
                if value != other and Decimal(value) != Decimal(other):
                    sys.exit(f"record {number + 1}: {name} is {value!r} against {other!r}")


def race(pair: Path, scratch: Path, peer: str) -> None:
    records, copybook = pair / "a.dat", pair / "tran.cpy"
    ours, theirs = scratch / "ours.jsonl", scratch / "theirs.jsonl"

    def into(output: Path, command: list[str | Path]) -> None:
        """Both write to standard output, which is the peer's fastest way."""
        output.unlink(missing_ok=True)
        with open(output, "wb") as lines:
            subprocess.run(command, stdout=lines, stderr=subprocess.DEVNULL, check=True)

    def yang() -> None:
        into(ours, [YANG, "decode", records, "--layout", copybook, "--encoding", "cp037"])

    def copybook_cli(threads: int) -> None:
        options = ["--format", "fixed", "--codepage", "cp037", "--threads", str(threads)]
        into(theirs, [peer, "decode", copybook, records, *options, "--output", "-"])

    cores = len(os.sched_getaffinity(0))
    own, alone, parallel = side_by_side(yang, lambda: copybook_cli(1), lambda: copybook_cli(cores), rounds=3)
    require_same_values(ours, theirs)
    detail = f"yang {own:.3f} s; copybook-cli {alone:.3f} s, and {parallel:.3f} s on {cores} threads"
    at_least("decode to JSON Lines", min(alone, parallel) / own, 8, detail)


def main(scratch: Path) -> None:
    peer = find_peer()
    given = os.environ.get("YANG_BENCH_PAIR")
    pair = Path(given).resolve() if given else make_pair(scratch / "pair", ROWS)
    race(pair, scratch, peer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

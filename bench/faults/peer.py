"""Hypothesis on the pair of programs in the current folder, with strategies made from their layouts.

Both programs are loaded into this process, so that starting them costs it nothing. It prints the
seconds until its first failure, or nothing.

Usage: peer.py PROGRAM-ID SECONDS SHRINKING-SECONDS
"""

import contextlib
import ctypes
import ctypes.util
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky

# These read a file of many records. The others read one.
BATCH_PROGRAMS = ("BRANCHES", "ORDERS")


class OutOfTime(BaseException):
    """Ends the test without being taken for a failure."""


def zoned(value: int, digits: int) -> str:
    text = f"{abs(value):0{digits}}"
    return text[:-1] + chr(ord(text[-1]) + 0x40) if value < 0 else text


def field(entry: str) -> st.SearchStrategy[str]:
    """Any value of a field's picture and, half of the time, one of its condition values."""
    picture = re.sub(r"(.)\((\d+)\)", lambda run: run[1] * int(run[2]), entry.split("PIC ")[1].split(".")[0])
    if "X" in picture:
        text = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=len(picture))
        named = re.findall(r"'([^']*)'", entry)
        return (st.sampled_from(named) | text if named else text).map(lambda value: value.ljust(len(picture)))
    digits = picture.count("9")
    most = 10**digits - 1
    return st.integers(-most if "S" in picture else 0, most).map(lambda value: zoned(value, digits))


def file(layout: Path, is_batch: bool) -> st.SearchStrategy[str]:
    record = st.tuples(*map(field, layout.read_text().split(" 05 ")[1:])).map("".join)
    return st.lists(record, max_size=100).map("".join) if is_batch else record


def main(program: str, seconds: float, shrinking: float, scratch: Path) -> None:
    layouts = [path for path in sorted(Path().glob("*.cpy")) if path.stem != "RESULT"]
    for name in ["RESULT", *(layout.stem for layout in layouts)]:
        os.environ[f"DD_{name}"] = str(scratch / name)
    os.environ["COB_SYNC"] = "false"
    libcob = ctypes.CDLL(ctypes.util.find_library("cob"), ctypes.RTLD_GLOBAL)
    libcob.cob_init(0, None)
    sides = [
        (name, ctypes.CDLL(f"./{side}.so")[name]) for side, name in (("OLD", program), ("NEW", "REWRITTEN"))
    ]
    start = time.perf_counter()
    found: list[float] = []

    @seed(0)
    @settings(
        max_examples=10**9,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
    )
    @given(st.tuples(*(file(layout, program in BATCH_PROGRAMS) for layout in layouts)))
    def sides_agree(files: tuple[str, ...]) -> None:
        taken = time.perf_counter() - start
        if taken > (found[0] + shrinking if found else seconds):
            raise OutOfTime
        for layout, text in zip(layouts, files, strict=True):
            (scratch / layout.stem).write_text(text)
        results = []
        for name, entry in sides:
            entry()
            libcob.cob_cancel(name.encode())
            results.append((scratch / "RESULT").read_bytes())
        if results[0] != results[1]:
            found.append(taken)
            raise AssertionError

    # A record area outlives cob_cancel, so a failure may not repeat. It still counts as found.
    with contextlib.suppress(AssertionError, Flaky, OutOfTime):
        sides_agree()
    print(*found[:1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]), Path(folder))

"""What the probe costs on a job of 100,000 records, in time and in memory."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import YANG, at_most, run, side_by_side

RECORDS = 100_000

ACCOUNT = """\
01 ACCOUNT.
   05 ACCOUNT-ID   PIC 9(9).
   05 ACCOUNT-TYPE PIC 9.
   05 BALANCE      PIC S9(9)V99 SIGN LEADING SEPARATE.
   05 DAYS-HELD    PIC 999.
   05 HOLDER       PIC X(20).
"""

STATEMENT = """\
01 STATEMENT.
   05 S-ID       PIC 9(9).
   05 S-INTEREST PIC S9(7)V99 COMP-3.
   05 S-BALANCE  PIC -Z(8)9.99.
   05 S-BAND     PIC X(6).
   05 S-VOWELS   PIC 99.
"""

JOB = """\
IDENTIFICATION DIVISION. PROGRAM-ID. JOB.
ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
SELECT ACCOUNTS ASSIGN TO "ACCOUNTS". SELECT STATEMENTS ASSIGN TO "STMTS".
DATA DIVISION. FILE SECTION.
FD ACCOUNTS. COPY ACCOUNT.
FD STATEMENTS. COPY STATEMENT.
WORKING-STORAGE SECTION.
01 RATES VALUE "012502500375050006250750087510001125".
   05 RATE PIC 99V99 OCCURS 9.
01 INTEREST PIC S9(9)V99 COMP-3. 01 FEE PIC S999V99. 01 TOTAL PIC S9(15)V99 COMP-3 VALUE 0.
01 COUNTED PIC 9(9) COMP VALUE 0. 01 I PIC 9(4) COMP. 01 DONE PIC X VALUE "N".
PROCEDURE DIVISION.
MAIN-LINE.
    OPEN INPUT ACCOUNTS OUTPUT STATEMENTS
    PERFORM UNTIL DONE = "Y"
        READ ACCOUNTS AT END MOVE "Y" TO DONE NOT AT END PERFORM ONE-ACCOUNT END-READ
    END-PERFORM
    CLOSE ACCOUNTS STATEMENTS CALL "stopwatch" GOBACK.
ONE-ACCOUNT.
    PERFORM PRICE {repeats} TIMES
    ADD 1 TO COUNTED ADD INTEREST TO TOTAL BALANCE SUBTRACT FEE FROM BALANCE
    MOVE ACCOUNT-ID TO S-ID MOVE INTEREST TO S-INTEREST MOVE BALANCE TO S-BALANCE
    WRITE STATEMENT.
PRICE.
    COMPUTE INTEREST ROUNDED = BALANCE * RATE (ACCOUNT-TYPE) * DAYS-HELD / 36500
    EVALUATE TRUE
        WHEN BALANCE < 0 MOVE "DEBIT" TO S-BAND MOVE 25 TO FEE
        WHEN BALANCE < 1000 MOVE "LOW" TO S-BAND DIVIDE DAYS-HELD BY 30 GIVING FEE
        WHEN OTHER MOVE "HIGH" TO S-BAND MOVE 0 TO FEE
    END-EVALUATE
    MOVE 0 TO S-VOWELS
    PERFORM VARYING I FROM 1 BY 1 UNTIL I > 20 OR HOLDER (I:1) = SPACE
        IF HOLDER (I:1) = "A" OR "E" ADD 1 TO S-VOWELS END-IF
    END-PERFORM.
"""

# A run also compares, audits and replays, so the job's own time is taken from within it.
STOPWATCH = """\
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int stopwatch(void) {{
    const char *way = getenv("YANG_WAY");
    FILE *times = fopen("{folder}/times", "a");
    fprintf(times, "%s %ld\\n", way ? way : "alone", (long) clock());
    return fclose(times);
}}
"""

SPEC = """\
name = "probe"
timeout = "120s"
[original]
{original}
[replacement]
command = ["cp", "{{root}}/expected", "{{STMTS}}"]
[data.ACCOUNTS]
role = "input"
layout = "ACCOUNT.cpy"
[data.STMTS]
role = "output"
layout = "STATEMENT.cpy"
[corpus]
folders = ["cases/*"]
"""

PROBED = 'cobol = ["JOB.cbl", "stopwatch.c"]'
UNPROBED = PROBED + "\nprobe = false"


def accounts() -> str:
    """The records of one case."""
    dice = random.Random(1)
    return "".join(
        f"{number:09}{dice.randint(1, 9)}{dice.randint(-(10**4), 10 ** dice.randint(3, 9)):+012}"
        f"{dice.randint(1, 365):03}{''.join(dice.choices('ABCDE', k=dice.randint(4, 12))):20}"
        for number in range(RECORDS)
    )


def lay_out(folder: Path, repeats: int) -> None:
    """Writes the job, its case and the output that its plain build gives."""
    (folder / "JOB.cbl").write_text(JOB.format(repeats=repeats))
    (folder / "ACCOUNT.cpy").write_text(ACCOUNT)
    (folder / "STATEMENT.cpy").write_text(STATEMENT)
    (folder / "ACCOUNTS").write_text(accounts())
    (folder / "stopwatch.c").write_text(STOPWATCH.format(folder=folder))
    (folder / "cases/all").mkdir(parents=True)
    (folder / "cases/all/ACCOUNTS").hardlink_to(folder / "ACCOUNTS")
    run(["cobc", "-x", "-free", "JOB.cbl", "stopwatch.c"], folder)
    run([folder / "JOB"], folder)
    (folder / "STMTS").rename(folder / "expected")


def command(folder: Path, name: str, original: str) -> list[str | Path]:
    """The command that runs the job with this original."""
    spec = folder / f"{name}.toml"
    spec.write_text(SPEC.format(original=original))
    return [YANG, "run", spec, "--jobs", "1"]


def peak_memory(repeats: int) -> int:
    """The KiB of the largest process in a probed run that prices each record this many times."""
    with tempfile.TemporaryDirectory() as name:
        lay_out(Path(name), repeats)
        probed = command(Path(name), "probed", PROBED)
        run(probed)  # Builds it, so that the compiler is not what is measured.
        _, status, usage = os.wait4(subprocess.Popen(probed, stdout=subprocess.DEVNULL).pid, 0)
        if status != 0:
            sys.exit(f"{probed} failed")
        return usage.ru_maxrss


def run_timed(folder: Path, arguments: list[str | Path], ticks: list[int]) -> None:
    """Runs the job, and notes the processor time of its hosted run, not of the replay."""
    (folder / "times").unlink()
    run(arguments)
    rows = (line.split() for line in (folder / "times").read_text().splitlines())
    ticks.append(next(int(taken) for way, taken in rows if way == "forked"))


def main() -> None:
    """Prints the cost to the job itself, to the whole run, and in memory."""
    ticks_probed: list[int] = []
    ticks_plain: list[int] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lay_out(folder, 1)
        with_probe = command(folder, "probed", PROBED)
        without = command(folder, "unprobed", UNPROBED)
        run_probed, run_plain = side_by_side(
            lambda: run_timed(folder, with_probe, ticks_probed),
            lambda: run_timed(folder, without, ticks_plain),
        )
    probed, plain = (statistics.median(ticks) / 1e6 for ticks in (ticks_probed, ticks_plain))
    at_most("the job, probed", probed / plain, 1.5, f"{probed:.2f} s against {plain:.2f} s")
    detail = f"{run_probed:.2f} s against {run_plain:.2f} s"
    at_most("the whole run, probed and audited", run_probed / run_plain, 1.5, detail)
    once, tenfold = peak_memory(1), peak_memory(10)
    at_most("memory with ten times the statements", tenfold / once, 1.05, f"{tenfold} KiB")


if __name__ == "__main__":
    main()

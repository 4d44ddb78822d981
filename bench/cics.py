"""Conversations with a CICS program against each kind of replacement, and the program alone under ironwork."""

import json
import os
import random
import shutil
import tempfile
from functools import partial
from pathlib import Path

from timing import REPOSITORY, YANG, at_least, run, side_by_side

CASES = 100_000
FOLDERS = 20_000
PEER_CASES = 1000
BALANCES = {"100001": 125_000, "100002": 8050, "100003": 9_000_000}

# Each COBOL replacement is the original after one edit. The slip refuses a transfer of the whole balance.
EDITS = {"same": ("0 - CA-AMOUNT", "CA-AMOUNT * -1"), "slip": ("> ACCT-BALANCE", ">= ACCT-BALANCE")}

# The peer writes the file back, so each case has a copy.
PEER = (
    f"seq 0 {PEER_CASES - 1} | xargs -P {os.cpu_count()} -I % ironwork cics PROGRAM -I legacy --transid XFER"
    " --screens peer/%.keys --file ACCOUNTS=peer/%.dat,KSDS,key=0:6,len=12 --td AUDT=peer/%.audit"
)


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def write_cases(folder: Path) -> None:
    """Each opens the transaction, enters a transfer and confirms it. One in a hundred takes a whole balance."""
    rows = "".join(f"{account},{money(cents)}\n" for account, cents in BALANCES.items())
    (folder / "corpus/ACCOUNTS.csv").write_text("ACCT-ID,ACCT-BALANCE\n" + rows)
    shutil.rmtree(folder / "corpus/cases")
    (folder / "peer").mkdir()
    records = b"".join(it.encode("cp037") + bytes.fromhex(f"{cents:011}C") for it, cents in BALANCES.items())
    chance, header = random.Random(1), "TRANSACTION,AID,PAYER,PAYEE,AMOUNT\n"
    talks = []
    for number in range(CASES):
        payer, payee = chance.sample(list(BALANCES), 2)
        # Small enough that the peer's files, which keep each round's transfer, never run dry.
        amount = money(chance.randrange(1, BALANCES[payer] // 20) if number % 100 else BALANCES[payer])
        talks.append(f"XFER,ENTER,,,\n,ENTER,{payer},{payee},{amount}\n,PF5,,,\n")
        if number < FOLDERS:
            (folder / f"corpus/cases/{number}").mkdir(parents=True)
            (folder / f"corpus/cases/{number}/TURNS.csv").write_text(header + talks[-1])
        if number < PEER_CASES:
            keys = f"type 3 16 {payer}\ntype 4 16 {payee}\ntype 5 16 {amount}\nENTER\nPF5\n"
            (folder / f"peer/{number}.keys").write_text(keys)
            (folder / f"peer/{number}.dat").write_bytes(records)
    (folder / "talks.csv").write_text(header + "".join(talks))


def write_specs(folder: Path) -> None:
    """The subject's spec with other replacements, which need none of its rules."""
    spec, source = (folder / "yang.toml").read_text(), (folder / "legacy/XFER.cbl").read_text()
    sides = {"twin": f'twin = "{REPOSITORY}/bench/cics/twin.rs"'}
    for name, (old, new) in EDITS.items():
        (folder / f"legacy/{name}.cbl").write_text(source.replace(old, new))
        sides[name] = f'cobol = ["legacy/{name}.cbl"]'
    head, data = spec[: spec.index("service =")], spec[spec.index("[data]") : spec.index("[[rule]]")]
    for name, side in sides.items():
        (folder / f"{name}.toml").write_text(f'{head}{side}\n{data}[corpus]\nfiles = ["talks.csv"]\n')
    (folder / "folders.toml").write_text(f"{head}{sides['same']}\n{data}{spec[spec.index('[corpus]') :]}")


def ours(folder: Path, spec: str, cases: int, diverging: int) -> None:
    result = json.loads(run([YANG, "run", spec, "--format", "json"], folder, exits=[1 if diverging else 0]))
    found = sum(len(finding["cases"]) for finding in result["findings"])
    if (result["claim"]["corpus"]["cases"], found) != (cases, diverging):
        raise SystemExit(f"{spec} has findings in {found} cases, and should have them in {diverging}")


def theirs(folder: Path, program: str) -> None:
    posted = run(["sh", "-c", PEER.replace("PROGRAM", program)], folder).count("TRANSFER POSTED")
    if posted < PEER_CASES * 0.99:
        raise SystemExit(f"ironwork posted only {posted} transfers")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "subject"
        run([YANG, "init", "--example", "funds-transfer", "--dir", folder])
        write_cases(folder)
        write_specs(folder)
        run(["ironwork", "compile", "legacy/XFER.cbl", "-o", "."], folder)
        works = {
            "COBOL": ("same.toml", CASES, 0),
            "COBOL that diverges in one case of 100": ("slip.toml", CASES, CASES // 100),
            "COBOL, from case folders": ("folders.toml", FOLDERS, 0),
            "a twin": ("twin.toml", CASES, 0),
            "a Python service, from case folders": ("yang.toml", FOLDERS, 0),
        }
        peers = [partial(theirs, folder, program) for program in ["legacy/XFER.cbl", "XFER.iwm"]]
        source, module, *times = side_by_side(
            *peers, *(partial(ours, folder, *it) for it in works.values()), rounds=2
        )
        print(
            f"ironwork: {PEER_CASES / source:,.0f} a second from source, {PEER_CASES / module:,.0f} from a module"
        )
        for (what, (_, cases, _)), seconds in zip(works.items(), times, strict=True):
            rate = cases / seconds
            at_least(f"conversations a second against {what}, to 10,000", rate / 10_000, 1, f"{rate:,.0f}")
            at_least("the same, to ironwork from source", rate * source / PEER_CASES, 50)
            at_least("the same, to ironwork from a module", rate * module / PEER_CASES, 50)


if __name__ == "__main__":
    main()

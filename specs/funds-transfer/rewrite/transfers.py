"""Funds transfers over HTTP. A transfer is a draft, which is edited until it passes and then confirmed."""

import json
import re
import sqlite3
import sys
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Answer = tuple[int, object]
BLANK = {"payer": "", "payee": "", "amount": ""}


def cents(amount: str) -> int:
    """The amount, or 0 if it is none."""
    return int(Decimal(amount) * 100) if re.fullmatch(r" *\+?0*(\d{1,9}\.?|\d{0,9}\.\d+)", amount) else 0


def money(amount: int) -> str:
    return str(Decimal(amount).scaleb(-2))


class Bank:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE accounts (id TEXT PRIMARY KEY, cents INTEGER CHECK (cents < 1e11))")
        self.drafts: list[dict[str, str]] = []
        self.checked: set[int] = set()
        self.audit: list[dict[str, str]] = []
        self.updates = 0
        self.failing: set[int] = set()

    def balance(self, account: str) -> int | None:
        row = self.db.execute("SELECT cents FROM accounts WHERE id = ?", [account]).fetchone()
        return row[0] if row else None

    def change(self, account: str, amount: int) -> None:
        self.updates += 1
        if self.failing & {0, self.updates}:
            raise sqlite3.OperationalError("disk I/O error")
        self.db.execute("UPDATE accounts SET cents = cents + ? WHERE id = ?", [amount, account])

    def edit(self, number: int, changes: dict[str, str]) -> Answer:
        draft = self.drafts[number]
        draft.update({name: value for name, value in changes.items() if value})
        self.checked.discard(number)
        amount, balance = cents(draft["amount"]), self.balance(draft["payer"])
        if amount == 0:
            return 422, draft | {"message": "AMOUNT IS NOT VALID"}
        if balance is None or self.balance(draft["payee"]) is None:
            return 422, draft | {"message": "NO SUCH ACCOUNT"}
        if draft["payer"] == draft["payee"]:
            return 422, draft | {"message": "ACCOUNTS MUST DIFFER"}
        if amount > balance:
            return 422, draft | {"message": "INSUFFICIENT FUNDS"}
        self.checked.add(number)
        return 200, draft | {"message": "CONFIRM THE TRANSFER", "left": money(balance - amount)}

    def confirm(self, number: int) -> Answer:
        draft = self.drafts[number]
        if number not in self.checked:
            return 409, draft | {"message": "NOTHING TO CONFIRM"}
        self.checked.remove(number)
        self.drafts[number] = dict(BLANK)
        amount = cents(draft["amount"])
        try:
            with self.db:
                self.change(draft["payer"], -amount)
                self.change(draft["payee"], amount)
        except sqlite3.Error:
            return 503, {"message": "TRANSFER FAILED, NOTHING POSTED"}
        self.audit.append(draft | {"amount": money(amount)})
        return 200, {"message": "TRANSFER POSTED"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    bank = Bank()

    def route(self, body: Any) -> Answer:
        bank = Handler.bank
        match self.command, *self.path.split("/")[1:]:
            case _, "transfers", number, *_ if not number.isdecimal() or int(number) >= len(bank.drafts):
                return 404, {}
            case "POST", "transfers":
                bank.drafts.append(dict(BLANK))
                return 201, {"id": len(bank.drafts) - 1}
            case "GET", "transfers", number:
                return 200, bank.drafts[int(number)]
            case "PATCH", "transfers", number:
                return bank.edit(int(number), body)
            case "POST", "transfers", number, "confirmation":
                return bank.confirm(int(number))
            case "DELETE", "transfers", number:
                bank.checked.discard(int(number))
                return 200, {"message": "TRANSFER ENDED"}
            case "GET", "accounts":
                rows = bank.db.execute("SELECT id, cents FROM accounts ORDER BY id")
                return 200, [{"acctId": account, "acctBalance": money(amount)} for account, amount in rows]
            case "GET", "audit":
                return 200, bank.audit
            case "PUT", "fixture":  # For tests: a new bank, and which updates are to fail. 0 is all.
                bank = Handler.bank = Bank()
                bank.failing = {int(it["OCCURRENCE"]) for it in body["faults"] if it["COMMAND"] == "REWRITE"}
                for it in body["accounts"]:
                    row = it["ACCT-ID"], int(Decimal(it["ACCT-BALANCE"]) * 100)
                    bank.db.execute("INSERT INTO accounts VALUES (?, ?)", row)
                bank.db.commit()
                return 200, {}
        return 404, {}

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.route(json.loads(body or "{}"))
        content = json.dumps(answer).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = serve


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()

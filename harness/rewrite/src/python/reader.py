"""Compiles a program's own modules with a call at each decision. It runs none of them.

Its arguments are the file for the compiled code, the spec's folder, and then a script or `-m MODULE`.
It prints the sites as JSON, in the order in which their events are numbered.
"""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import json
import marshal
import os
import sys
from typing import Any, Optional, Sequence

# The first and the last line of some statements.
Lines = Optional[Sequence[int]]

# What a fork would do otherwise than a fresh process, or would leave running.
UNFIT = {"subprocess", "multiprocessing", "ProcessPoolExecutor", "system", "popen", "fork", "getppid"}
HEEDLESS = {"len", "sorted", "min", "max", "bool", "add", "discard", "remove", "issubset", "isdisjoint"}
STREAMS = ("/dev/std", "/dev/fd", "/proc/self")
STANDARD = os.path.dirname(os.path.realpath(ast.__file__)) + os.sep


def call(name: str, event: int, like: ast.AST, *values: ast.expr) -> ast.expr:
    """The probe takes the place of this constant. A name would be gone by the time that finalizers run."""
    made = ast.Call(
        ast.Attribute(ast.Constant("\0probe"), name, ast.Load()), [ast.Constant(event), *values], []
    )
    return ast.copy_location(made, like)


def lines(body: Any) -> Lines:
    return [body[0].lineno, body[-1].end_lineno] if isinstance(body, list) and body else None


class Instrumenter(ast.NodeTransformer):
    """Puts calls of the probe into one module."""

    def __init__(self, source: str, first_event: int) -> None:
        self.lines = [line.encode() for line in source.split("\n")]
        self.events = first_event
        self.sites: list[dict[str, Any]] = []
        self.names: list[str] = []

    def site(self, node: Any, events: int, **form: Any) -> int:
        self.sites.append({"line": node.lineno, "function": ".".join(self.names), **form})
        self.events += events
        return self.events - events

    def text(self, node: Any) -> str:
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b" ".join(lines).decode(errors="replace")

    def passing(self, node: ast.AST, **form: Any) -> ast.stmt:
        return ast.copy_location(ast.Expr(call("passing", self.site(node, 1, **form), node)), node)

    def condition(self, node: ast.expr, then: Lines = None, otherwise: Lines = None) -> ast.expr:
        """Each part of a condition that can settle it is a decision of its own."""
        if isinstance(node, ast.BoolOp):
            settled = (then, None) if isinstance(node.op, ast.Or) else (None, otherwise)
            earlier = [self.condition(value, *settled) for value in node.values[:-1]]
            node.values = [*earlier, self.condition(node.values[-1], then, otherwise)]
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self.condition(node.operand, otherwise, then)
        elif not isinstance(node, ast.Constant):
            return self.test("test", node, [then, otherwise])
        return node

    def test(self, name: str, node: ast.expr, leads: list[Lines]) -> ast.expr:
        text = self.text(node)
        if "__name__" in text or "TYPE_CHECKING" in text:
            return node
        inner: Any = self.generic_visit(node) if isinstance(node, ast.Compare) else self.visit(node)
        return call(name, self.site(node, 2, form="test", text=text, leads=leads), node, inner)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return self.test("compare", node, [None, None])

    def visit_If(self, node: Any) -> Any:
        test, node.test = self.condition(node.test, lines(node.body), lines(node.orelse)), ast.Constant(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_IfExp = visit_If

    def visit_While(self, node: Any) -> Any:
        is_endless = isinstance(node.test, ast.Constant)
        self.visit_If(node)
        node.body[:0] = [self.passing(node, form="round")] if is_endless else []
        return node

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.body.insert(0, self.passing(node, form="round"))
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.comprehension:
        node.iter = self.visit(node.iter)
        begins = call("passing", self.site(node.target, 1, form="round"), node.target)
        node.ifs = [begins, *map(self.condition, node.ifs)]
        return node

    def visit_Match(self, node: Any) -> Any:
        arms = [(f"case {self.text(it.pattern)}", it.pattern.lineno, lines(it.body)) for it in node.cases]
        first = self.site(node, len(arms), form="choice", text=f"match {self.text(node.subject)}", arms=arms)
        node.subject = self.visit(node.subject)
        for event, case in enumerate(node.cases, first):
            case.guard = case.guard and self.condition(case.guard)
            case.body = [ast.Expr(call("passing", event, case.pattern)), *map(self.visit, case.body)]
        return node

    def visit_ClassDef(self, node: Any) -> Any:
        self.names.append(node.name)
        node.body = [self.visit(it) for it in node.body]
        self.names.pop()
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        self.names.append(node.name)
        begins = self.passing(node, form="function", last=node.end_lineno)
        node.body = [self.visit(it) for it in node.body]
        node.body.insert(int(ast.get_docstring(node) is not None), begins)
        self.names.pop()
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        """No case is meant to make it false."""
        return node


def is_library(path: str) -> bool:
    path = os.path.realpath(path)
    return path.startswith(STANDARD) or not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def name_of(node: object) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def heedless_of_order(node: ast.AST) -> list[Any]:
    """The parts of a node that may be sets with no harm, since their order would not show."""
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.Call):
        is_heedless = name_of(node.func) in HEEDLESS
        return [*node.args, getattr(node.func, "value", None)] if is_heedless else []
    return [getattr(node, "test", None), getattr(node, "operand", None)]


def find_sets(nodes: list[ast.AST]) -> tuple[set[str], set[str]]:
    """The names that sets are given, and those whose order may show. A set with no name has the empty one."""
    harmless = {part for node in nodes for part in heedless_of_order(node)}
    assignments = (it for it in nodes if isinstance(it, (ast.Assign, ast.AnnAssign)))
    named = {
        it.value: name_of(it.targets[0] if isinstance(it, ast.Assign) else it.target) for it in assignments
    }
    sets, shown = set(), {""}
    for node in (it for it in nodes if it not in harmless):
        if isinstance(node, (ast.Set, ast.SetComp)) or name_of(getattr(node, "func", None)) in (
            "set",
            "frozenset",
        ):
            sets.add(named.get(node, "") if isinstance(node, ast.expr) else "")
        elif isinstance(getattr(node, "ctx", None), ast.Load):
            shown.add(name_of(node))
    return sets, shown


class Program:
    """The modules that a program imports, found without running any."""

    def __init__(self, folders: list[str]) -> None:
        # Where a module is looked for that the program can find only by changing `sys.path`.
        self.folders = folders
        self.own_package = ""
        self.code: dict[str, bytes] = {}
        self.modules: list[tuple[str, list[dict[str, Any]]]] = []
        self.preloaded: list[str] = []
        self.events = 0
        self.sets: set[str] = set()
        self.shown: set[str] = set()
        self.unfit: list[str] = []

    def find(self, name: str) -> importlib.machinery.ModuleSpec | None:
        package, _, last = name.rpartition(".")
        if not package:
            return importlib.util.find_spec(name) or importlib.machinery.PathFinder.find_spec(
                name, self.folders
            )
        outer = self.find(package)
        folders = outer and outer.submodule_search_locations
        return importlib.machinery.PathFinder.find_spec(last, list(folders)) if folders else None

    def take(self, name: str, is_early: bool, is_at_top: bool) -> None:
        """A library may be loaded ahead of the cases, unless the program could first change what it does."""
        parts = name.split(".")
        for prefix in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
            try:
                spec = self.find(prefix)
            except (ImportError, ValueError):
                return
            path = (spec and spec.has_location and spec.origin) or ""
            if spec is None:
                return
            if path.endswith(".py") and (parts[0] == self.own_package or not is_library(path)):
                self.read(path, prefix if spec.submodule_search_locations else prefix.rpartition(".")[0])
            elif spec.origin and (not path or is_library(path)) and prefix not in self.preloaded:
                is_standard = "-packages" not in path
                self.preloaded += [prefix] if is_early or (is_at_top and is_standard) else []

    def read(self, path: str, package: str) -> None:
        if os.path.realpath(path) in self.code:
            return
        with open(path, "rb") as file:
            source = importlib.util.decode_source(file.read())
        tree = ast.parse(source, path)
        nodes = list(ast.walk(tree))
        sets, shown = find_sets(nodes)
        self.sets, self.shown = self.sets | sets, self.shown | shown
        for node in nodes:
            names = [getattr(node, key, None) for key in ("attr", "module", "name")]
            is_ours = not isinstance(node, (ast.FunctionDef, ast.ClassDef))
            self.unfit += [
                it for it in names if is_ours and isinstance(it, str) and it.split(".")[0] in UNFIT
            ]
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and node.value.startswith(STREAMS)
            ):
                self.unfit.append(node.value)
        body = tree.body[int(ast.get_docstring(tree) is not None) :]
        others = (it.lineno for it in body if not isinstance(it, (ast.Import, ast.ImportFrom)))
        first_other = next(others, sys.maxsize)

        instrumenter = Instrumenter(source, self.events)
        code = compile(ast.fix_missing_locations(instrumenter.visit(tree)), path, "exec", dont_inherit=True)
        self.code[os.path.realpath(path)] = marshal.dumps(code)
        self.modules.append((os.path.abspath(path), instrumenter.sites))
        self.events = instrumenter.events
        for node in nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for name in imported(node, package):
                    self.take(name, node.lineno < first_other, node in body)


def imported(node: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [it.name for it in node.names]
    outer = package.rsplit(".", node.level - 1)[:1] if node.level else []
    module = ".".join([*outer, *filter(None, [node.module])])
    return [f"{module}.{it.name}" for it in node.names] if module else []


def main(target: str, root: str, first: str, module: str = "", *_: str) -> None:
    home = root if first == "-m" else os.path.dirname(os.path.realpath(first))
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[:1] = [] if first == "-m" else [home]
    near = [root, home, os.path.dirname(home)]
    program = Program(near + [os.path.join(it, inner) for it in near for inner in ("src", "lib")])
    if first == "-m":
        program.own_package = module.split(".")[0]
        program.take(f"{module}.__main__", False, False)
    else:
        program.read(first, "")
    if not program.modules:
        sys.exit(f"there is no source of {module}")
    with open(target, "wb") as file:
        marshal.dump((program.code, program.preloaded), file)
    has_sets = bool(program.sets & program.shown) and "PYTHONHASHSEED" not in os.environ
    found = {"modules": program.modules, "has_sets": has_sets, "unfit": min(program.unfit, default=None)}
    print(json.dumps(found))


if __name__ == "__main__":
    if sys.hexversion < 0x03080000:
        sys.exit("this needs Python 3.8 or later")
    main(*sys.argv[1:])

"""read.py FORMAT FILE...: reads files with other people's parsers, and prints what they saw as JSON."""

import csv
import json
import sys
import tomllib
from html.parser import HTMLParser
from pathlib import Path


def junit(path: Path) -> object:
    from junitparser import JUnitXml

    return [
        {
            "name": suite.name,
            "tests": suite.tests,
            "failures": suite.failures,
            "properties": {each.name: each.value for each in suite.properties()},  # type: ignore[no-untyped-call]
            "cases": {
                case.name: {
                    "passed": case.is_passed,
                    "text": case.system_out or "".join(r.text or "" for r in case.result),
                }
                for case in suite
            },
        }
        for suite in JUnitXml.fromfile(str(path))
    ]


def sarif(path: Path) -> object:
    from sarif_pydantic import Sarif  # type: ignore[import-untyped]

    log = Sarif.model_validate_json(path.read_bytes())
    return log.model_dump(mode="json", by_alias=True, exclude_none=True)


class Rendered(HTMLParser):
    """The tags and the text of a page."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


def markdown(path: Path) -> object:
    """As GitHub's own parser renders it, with raw HTML let through so that any would show."""
    from cmarkgfm import github_flavored_markdown_to_html  # type: ignore[import-untyped]
    from cmarkgfm.cmark import Options  # type: ignore[import-untyped]

    page = Rendered()
    page.feed(github_flavored_markdown_to_html(path.read_text("utf-8"), Options.CMARK_OPT_UNSAFE))
    return {"tags": sorted(page.tags), "text": page.text.replace("\N{WORD JOINER}", "")}


def table(path: Path) -> object:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def validate(schema_path: Path, *paths: Path) -> object:
    """For each TOML or JSON file, where it breaks the schema."""
    from jsonschema import Draft7Validator  # type: ignore[import-untyped]

    schema = json.loads(schema_path.read_bytes())
    Draft7Validator.check_schema(schema)

    def faults(path: Path) -> list[str]:
        text = path.read_text("utf-8")
        # An editor hands a TOML date to the schema as text.
        content = text if path.suffix == ".json" else json.dumps(tomllib.loads(text), default=str)
        errors = Draft7Validator(schema).iter_errors(json.loads(content))
        return [f"{path.name}: {error.json_path}: {error.message[:200]}" for error in errors]

    return [fault for path in paths for fault in faults(path)]


def main() -> None:
    form, paths = sys.argv[1], [Path(word) for word in sys.argv[2:]]
    readers = {"junit": junit, "sarif": sarif, "markdown": markdown, "csv": table}
    json.dump(validate(*paths) if form == "schema" else readers[form](paths[0]), sys.stdout)


if __name__ == "__main__":
    main()

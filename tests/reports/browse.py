"""browse.py PAGE: opens a report in Chromium, and prints as JSON what a reader would meet."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

WIDTHS = (1280, 360)
MOST_TABS = 80


def by_keyboard(page: Page) -> list[str]:
    """Tabs through the page and unfolds all that is folded. Returns each stop's text."""
    stops = []
    for _ in range(MOST_TABS):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement === document.body"):
            break
        if page.evaluate("document.activeElement.matches('details:not([open]) > summary')"):
            page.keyboard.press("Enter")
        stops.append(str(page.evaluate("document.activeElement.innerText.slice(0, 40)")))
    return stops


def overflow(page: Page, width: int) -> int:
    page.set_viewport_size({"width": width, "height": 900})
    return int(page.evaluate("document.documentElement.scrollWidth - innerWidth"))


def lines(page: Page, shade: str) -> list[int]:
    found = page.locator(f"#source .listing .{shade}").all()
    return [int(line.get_attribute("data-n") or 0) for line in found]


def main() -> None:
    path = Path(sys.argv[1])
    chromium = shutil.which("chromium")
    if chromium is None:
        sys.exit("chromium is not on PATH")
    requests: list[str] = []
    complaints: list[str] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        printed = subprocess.run(
            ["pdftotext", "-layout", "-", "-"], input=page.pdf(), capture_output=True, check=True
        )
        seen = {
            "printed": printed.stdout.decode(),
            "folded": page.inner_text("main"),
            "stops": by_keyboard(page),
            "unfolded": page.inner_text("main"),
            "overflow": [overflow(page, width) for width in WIDTHS],
            "shades": {shade: lines(page, shade) for shade in ("visited", "unvisited", "lossy")},
            "foreign": page.locator("script, img, iframe, i, b, a:not([href^='#'])").count(),
            "broken": page.evaluate(
                "[...document.links].map(a => a.hash).filter(id => !document.querySelector(id))"
            ),
            "requests": len(requests),
            "complaints": complaints,
        }
    json.dump(seen, sys.stdout)


if __name__ == "__main__":
    main()

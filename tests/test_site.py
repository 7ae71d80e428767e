"""The site, rendered from a copy of the checkout and opened in Chromium."""

import os
import re
import subprocess
import sysconfig
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

pytestmark = pytest.mark.slow

FAULTS = """() => [
    document.documentElement.scrollWidth > innerWidth + 1 && "it scrolls sideways",
    [...document.images].some((image) => !image.naturalWidth) && "a picture is missing",
    document.querySelector("merror") && "an equation is in error",
    [...document.querySelectorAll("main .math")].some((part) => part.innerText.includes("$")) && "an equation is raw",
].filter(Boolean)"""


def broken_links(page):
    for address in re.findall(r'(?:href|src)="([^":]+)"', page.read_text("utf-8")):
        file, _, anchor = unquote(address).partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and f'id="{anchor}"' not in target.read_text("utf-8")):
            yield page.name, address


def test_the_site_renders_without_training_and_reads_at_any_width(root, checkout, empty_cache, browser):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    subprocess.run(
        [root / "tools/with_quarto.sh", "nbdev-docs"], cwd=checkout, env=os.environ | {"PATH": path}, check=True
    )
    assert not list(empty_cache.glob("checkpoints*")) and not list(empty_cache.glob("features*"))
    site = checkout / "_docs"
    names = [
        each.relative_to(checkout / "nbs").with_suffix(".html").as_posix() for each in checkout.glob("nbs/**/*.ipynb")
    ]
    assert [link for name in names for link in broken_links(site / name)] == []
    assert [name for name in names if name not in (site / "index.html").read_text("utf-8")] == []  # in the sidebar

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, page, faults = f"http://127.0.0.1:{server.server_port}/", browser.new_page(), []
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        for name in names:
            page.goto(address + name)
            for width in (390, 1300):
                page.set_viewport_size({"width": width, "height": 900})
                faults += [(name, width, fault) for fault in page.evaluate(FAULTS)]
        page.goto(f"{address}papers/stacking.html")
        assert page.locator("math").count() > 5
        page.click("#quarto-search")
        page.keyboard.type("counterfactual")
        page.wait_for_selector(".aa-Item >> text=MCS-Net")
        server.shutdown()
    assert faults == []

"""The guide's page, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from visitors import catalogue, jpeg, photo_of, serving

from artstyle.apply.indexing import index

pytestmark = pytest.mark.slow

TITLE = "<img src=x onerror=alert(1)> & <b>Harvest</b>"
STORY = "Wheat fields near Arles. A blue cart stands in the middle."
LISTENING = """
    window.said = [];
    speechSynthesis.speak = (utterance) => said.push(utterance.text);
    speechSynthesis.cancel = () => said.splice(0);
"""


@pytest.fixture(scope="module")
def address(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("museum")
    others = [(f"w{number}", number, f"Title {number}") for number in (0, 3, 5, 7)]
    index(catalogue(folder / "works.csv", ("a", 6, TITLE, "Vincent van Gogh", STORY), *others), folder / "index")
    with serving(program, folder / "index") as found:
        yield found


@pytest.fixture
def page(browser, address):
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        page, asked, errors = context.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("filechooser", lambda _: None)  # from the start, or a quick key press beats the interception
        page.add_init_script(LISTENING)
        page.goto(address)
        yield page
    assert all(url.startswith((address, "data:")) for url in asked) and not errors


def send(page, content, expected):
    """By keyboard alone."""
    page.get_by_role("button", name="Take a photo").focus()
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": content})
    expect(page.get_by_role("status")).to_contain_text(expected, timeout=30_000)
    return " ".join(page.evaluate("said"))


def check_access(page):
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_work_is_shown_and_spoken_with_its_title_as_text(page, tmp_path):
    check_access(page)
    assert send(page, jpeg(photo_of((6, 250, 80, 600))), "Gogh") == f"{TITLE}, by Vincent van Gogh. {STORY}"
    expect(page.get_by_role("heading", name=TITLE)).to_be_visible()
    assert not page.locator("b, img[src=x]").count() and page.get_by_role("listitem").count() == 4
    page.wait_for_load_state("networkidle")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    for name, (width, media) in {
        "plain": (390, {}),
        "zoomed-dark": (195, {"color_scheme": "dark"}),
        "contrast": (390, {"forced_colors": "active"}),
    }.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(**media)
        check_access(page)
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)


def test_each_failure_is_spoken_and_clears_the_last_work(page):
    good = jpeg(photo_of((6, 250, 80, 600)))
    send(page, good, "Gogh")
    for content, expected in {
        jpeg(photo_of((2, 300, 50, 500))): "I do not know this work",
        jpeg(photo_of((2, 300, 50, 500), light=0.03)): "too dark",
        b"<html>": "not a picture",
        bytes(20_000_001): "too large",
    }.items():
        assert expected in send(page, content, expected) and not page.get_by_role("article").count()
        check_access(page)
    page.route("**/api/identify", lambda route: route.fulfill(status=503, json={"detail": "The guide is busy."}))
    assert send(page, good, "busy") == "The guide is busy."
    page.route("**/api/identify", lambda route: route.abort())
    assert "Check your connection" in send(page, good, "cannot reach")


def test_the_voice_can_be_turned_off_and_asked_for(page):
    page.get_by_label("Read answers aloud").uncheck()
    page.reload()
    assert send(page, jpeg(photo_of((3, 250, 80, 600))), "Title 3") == ""
    page.get_by_role("button", name="Say it again").click()
    assert page.evaluate("said") == ["Title 3."]
    page.get_by_role("button", name="Stop speaking").click()
    assert page.evaluate("said") == []

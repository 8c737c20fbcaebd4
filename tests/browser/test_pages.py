"""Every page, with hostile text wherever users can put any."""

import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.scenery import HOSTILE

FINDINGS = """async options => (await axe.run({preload: false, ...options})).violations
    .filter(x => ["serious", "critical"].includes(x.impact))
    .map(x => `${x.id}: ${x.nodes[0].html} ${x.nodes[0].failureSummary}`)"""


ALL = {"resultTypes": ["violations"]}
BY_LOOKS = ALL | {
    "runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
}


def faults_of(page, rules=ALL):
    page.evaluate("loadAxe()")
    faults = page.evaluate(FINDINGS, rules)
    if page.locator("#planted").count():
        faults.append("text became an element")
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("wider than the screen")
    return faults


@pytest.fixture
def page(staged, open_page):
    page = open_page(staged.url)
    page.goto("/login?token=secret")
    assert page.url == f"{staged.url}/"
    return page


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_each_page_is_accessible_fits_and_keeps_text_as_text(staged, page, axe, scheme, width):
    page.add_init_script(axe)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    faults, showing = {}, 0
    for path in staged.paths.values():
        assert page.goto(path).status == 200, path
        faults[path] = faults_of(page, ALL if scheme == "light" else BY_LOOKS)
        showing += HOSTILE in page.inner_text("main")
    assert {path: found for path, found in faults.items() if found} == {}
    assert showing > len(faults) / 2


def test_the_report_is_one_file_that_works_offline(staged, page, open_page, axe, tmp_path):
    page.goto(staged.paths["job"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download report").click()
    download.value.save_as(path := tmp_path / "report.html")
    reader = open_page(path.as_uri(), offline=True, timezone_id="Asia/Tokyo")
    reader.add_init_script(axe)
    reader.goto(path.as_uri())
    assert faults_of(reader) == []
    for text in (HOSTILE, "Scaling of time", "Break-even", "Roofline", "Times are in Asia/Tokyo"):
        expect(reader.locator("body")).to_contain_text(text)
    expect(reader.locator(".panel").first).to_have_css("border-radius", "8px")
    assert reader.locator("a").count() == 0


def test_a_history_keeps_its_zoom_and_picks_in_the_url(staged, page):
    page.goto(staged.paths["history"])
    box = page.locator("#chart .u-over").bounding_box()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.93 * box["width"], box["y"] + 50, steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"from=\d+&to=\d+$"))
    page.locator("#chart").focus()
    for key in ("ArrowLeft", "Enter", "Shift+ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#pair")).to_contain_text("slower")
    expect(page.locator("#readout")).to_contain_text(" us to ")
    url = page.url
    page.reload()
    expect(page.locator("#pair")).to_contain_text("slower")
    assert page.url == url
    page.get_by_role("button", name="Show all").click()
    assert "from=" not in page.url


def test_only_a_browser_that_has_the_key_can_act(staged, page):
    page.goto("/devices#key=1-2.planted")
    page.get_by_role("button", name="Drain device 1").click()
    expect(page.get_by_role("button", name="Resume device 1")).to_be_visible()
    page.wait_for_load_state()
    page.evaluate("localStorage.clear()")
    page.get_by_role("button", name="Resume device 1").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a new sign-in")
    assert staged.store.outlook.drained() == {1}
    assert "401" in page.faults.pop()


def test_a_hidden_page_asks_for_nothing(staged, page):
    page.clock.install()
    page.goto("/")
    asked = []
    page.on("request", lambda x: x.resource_type == "fetch" and asked.append(x.url))
    hide = "x => Object.defineProperty(document, 'hidden', {value: x, configurable: true})"
    page.evaluate(hide, True)
    page.clock.run_for("10:00")
    assert asked == []
    page.evaluate(hide, False)
    with page.expect_response(f"{staged.url}/"):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

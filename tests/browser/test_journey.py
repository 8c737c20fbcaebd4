"""A morning's work, against the real service."""

import re
from contextlib import closing

from playwright.sync_api import expect

from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.site import Site
from tests.dashboard import scenery


def test_from_signing_in_to_a_schedule(machine, open_page):
    settings = Settings(data=machine.data)
    with closing(Store(settings.database_url)) as store:
        scenery.add_nights(Yard(store, Site.here(settings)), names=["conv2d"], nights=25)
    service = machine.serve("--devices", "cpu,dsp")
    client = service.client
    page = open_page(service.url, timezone_id="Asia/Kolkata")

    def click(name, role="link"):
        page.wait_for_load_state()
        page.get_by_role(role, name=name).first.click()
        page.wait_for_load_state()

    page.goto("/jobs/new?benchmark=noop")
    page.get_by_label("Token").fill(service.token)
    click("Sign in", "button")
    expect(page).to_have_url("/jobs/new?benchmark=noop")

    page.get_by_label("seed").fill("1, x")
    expect(page.get_by_label("seed")).to_have_accessible_description(re.compile("type integer"))
    page.get_by_label("seed").fill("1, 2")
    page.get_by_label("dsp:model").check()
    page.get_by_label("numpy").check()
    page.get_by_text("How long to measure").click()
    page.get_by_label("rounds", exact=True).fill("2")
    page.get_by_label("samples", exact=True).fill("3")
    expect(page).to_have_url(re.compile("samples=3"))
    expect(page.get_by_label("samples", exact=True)).to_be_focused()
    page.reload()
    expect(page.locator("#plan")).to_contain_text("4 trials")
    expect(page.get_by_label("The same, with curl")).to_contain_text('"seed": [1, 2]')

    # Held back, so that the page must bring the results by itself.
    devices = [client.drain(x.id).id for x in client.devices()]
    click("Start the job", "button")
    expect(page.locator("#standing")).to_contain_text("to go")
    for device in devices:
        client.drain(device, False)
    expect(page.locator("#standing")).to_contain_text("finished", timeout=60_000)
    job = client.jobs(1)[0]
    assert job.counts.ok >= 2
    expect(page.locator("#results tbody tr")).to_have_count(4)
    expect(page.locator("#results .badge")).to_have_count(2)

    page.locator("#results").get_by_role("link", name="noop").first.click()
    expect(page.get_by_text("warm-up, not counted")).to_be_visible()
    expect(page.get_by_label("The command")).to_contain_text("benchyard run")
    page.get_by_role("main").get_by_role("link", name="History").first.click()
    expect(page.locator("#chart canvas")).to_be_visible()

    click("History")
    page.wait_for_url("/series")
    page.keyboard.press("/")
    page.keyboard.type("conv2d batch=8 H100\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    click("conv2d")
    page.wait_for_url(re.compile(r"/series/\d"))
    chart = page.locator("#chart .u-over")
    for share in (0.3, 0.97):
        chart.click(position={"x": share * chart.bounding_box()["width"], "y": 50})
    expect(page.locator("#pair")).to_contain_text("slower")
    click("Compare their whole jobs")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"slower.*\+1\d\.\d%", re.S))

    click("Overview")
    click("time went from")
    page.get_by_label("Note").fill("The new layout; expected.")
    click("Dismiss", "button")
    expect(page.locator("#state")).to_have_text("dismissed")
    (alert,) = client.alerts()
    assert (alert.state, alert.notes[-1].text) == ("dismissed", "The new layout; expected.")

    click("Schedules")
    click("New schedule")
    page.get_by_label("When").fill("15 3 29 2 *")
    # 03:15 in UTC, in the viewer's zone.
    expect(page.locator("#preview time").first).to_contain_text("-02-29 08:45")
    page.get_by_label("Job").fill("benchmarks: [{name: nop}]")
    # Input there requests a preview after a delay, and a navigation would abort that request.
    with page.expect_request_finished(lambda request: "/schedule-preview" in request.url):
        page.get_by_label("Name").fill("leap")
    click("Create the schedule", "button")
    expect(page.get_by_label("Job")).to_have_accessible_description(re.compile("mean 'noop'"))
    page.get_by_label("Job").fill("benchmarks: [{name: noop}]")
    click("Create the schedule", "button")
    expect(page.get_by_role("heading", level=1)).to_have_text("leap")
    click("Pause", "button")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()

    click("Sign out", "button")
    expect(page).to_have_url("/login")
    assert page.evaluate("localStorage.getItem('key')") is None
    assert machine.run("report", job.id).stdout == f"benchyard-job-{job.id}.html\n"
    service.stop()
    assert service.log.read_text().count(service.token) == 1
    assert "seed=2" in machine.run("report", job.id, "-o", "-").stdout

import shlex
import socket
import subprocess
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from benchyard.orchestrator.store import Store
from benchyard.orchestrator.yard import Yard
from benchyard.settings import Settings
from benchyard.workers.site import Site
from tests import fleets, in_process, needs
from tests.dashboard import scenery

AXE = "axe-core@4.14.2"
DISABLED_FEATURES = (
    # Parts of the browser's own window, which take a second of CPU time in each context.
    *("InitialWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup", "WebUIReloadButton"),
    # Processes and frames that each navigation would create.
    *("RenderDocument", "SpareRendererForSitePerProcess"),
)
# A second `--disable-features` would replace Playwright's, which keeps Chromium off the network.
LAUNCHER = """#!/bin/bash
exec {chromium} --disable-gpu "${{@/#--disable-features=/--disable-features={features},}}"
"""
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Not for the session: while Playwright runs, no other test can start an event loop."""
    chromium = shlex.quote(needs.program("chromium", "chromium"))
    launcher = tmp_path_factory.mktemp("browser") / "chromium"
    launcher.write_text(LAUNCHER.format(chromium=chromium, features=",".join(DISABLED_FEATURES)))
    launcher.chmod(0o755)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=launcher)


@pytest.fixture(scope="session")
def axe(pytestconfig):
    """An init script that defines `loadAxe`. V8 compiles it once, and not for each page."""
    folder = pytestconfig.cache.mkdir(AXE)
    source = folder / "node_modules/axe-core/axe.min.js"
    if not source.exists():
        options = ["--no-save", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        subprocess.run([needs.program("npm", "npm"), "install", *options, AXE], check=True)
    return f"window.loadAxe = () => {{ {source.read_text()} }}"


@pytest.fixture
def open_page(browser):
    """Afterwards no page may have logged an error, or asked for anything beyond `origin`."""
    contexts, faults = [], []

    def opened(origin, **options):
        context = browser.new_context(base_url=origin, **options)
        contexts.append(context)
        page = context.new_page()
        page.faults = faults
        page.on("console", lambda x: x.type in ("error", "warning") and faults.append(x.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda x: x.url.startswith(origin) or faults.append(x.url))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The pages on a socket, with made-up results under hostile names. Nothing dispatches."""
    settings = Settings(data=tmp_path_factory.mktemp("staged"))
    store = Store(settings.database_url)
    _, devices = store.devices.register("key", scenery.HOSTILE, fleets.LAPTOP, serves=True)
    yard = Yard(store, Site.here(settings))
    yard.paths = scenery.add_everything(yard, devices, settings.data / "repository")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yard.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(in_process.app_of(yard), log_config=None, ws="none")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield yard
        server.should_exit = True
        thread.join()
    store.close()

import base64
import hmac
import io
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from benchyard.errors import InvalidInput
from benchyard.orchestrator import steward
from benchyard.orchestrator.notices.courier import RETRY_SECONDS
from benchyard.orchestrator.store import schema
from tests.history.nights import Nights
from tests.nightly.test_schedules import NOOP, START, finish, nightly
from tests.receiver import receiver


@pytest.fixture
def inbox():
    with receiver() as server:
        yield server


@pytest.fixture
def hook(client, inbox):
    return client.add_target({"url": f"http://{inbox.address}/hunter2"})


def titles(yard, inbox):
    """Of what has arrived since the last call."""
    yard.analyst.catch_up()
    steward.look_into_alerts(yard)
    steward.deliver(yard)
    arrived, inbox.messages = inbox.messages, []
    inbox.last = arrived
    return [x["title"] for x in arrived]


def test_an_alert_is_told_once_it_is_open_and_once_it_is_fixed(yard, client, inbox, hook):
    nights = Nights(client)
    nights.steady(15, a=1)
    nights.steady(1, a=2)
    assert (titles(yard, inbox), nights.alert().state) == ([], "provisional")
    nights.steady(3, a=2)
    yard.analyst.catch_up()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(steward.look_into_alerts, [yard] * 3))
    (title,) = titles(yard, inbox)
    assert title.startswith("[default] Alert 1 is open: a (cpu): time went from")
    assert "Rule: step" in inbox.last[0]["text"]
    nights.steady(1, a=2)
    assert titles(yard, inbox) == []
    nights.steady(6, a=1)
    assert "is fixed" in titles(yard, inbox)[0]

    headers, body = inbox.requests[0]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(hook.secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_a_muted_alert_is_told_when_its_mute_has_expired(yard, client, inbox, hook, store):
    nights = Nights(client)
    client.mute({"reason": "moving", "until": datetime.now(UTC) + timedelta(1)})
    nights.steady(15, a=1)
    nights.steady(4, a=2)
    assert titles(yard, inbox) == []
    with store.database.write() as connection:
        connection.execute(schema.mutes.update().values(until=1))
    assert len(titles(yard, inbox)) == 1


def test_old_history_and_other_projects_are_no_news(yard, client, inbox):
    client.add_target({"url": f"http://{inbox.address}/a", "project": "other"})
    client.add_target({"url": f"http://{inbox.address}/b", "events": "digest"})
    client.add_target({"url": f"http://{inbox.address}/c"})
    nights = Nights(client)
    nights.steady(10, old=1, new=1)
    nights.steady(32, old=2, new=1)
    nights.steady(4, old=2, new=2)
    (title,) = titles(yard, inbox)
    assert ("new (cpu)" in title, len(client.alerts())) == (True, 2)


def test_each_sweep_has_a_digest_that_says_what_was_missed_or_failed(yard, inbox, hook, tmp_path):
    nightly(yard)
    yard.schedules.fire(START + timedelta(2.5))
    assert titles(yard, inbox) == []
    for day in (3.5, 4.5):
        yard.schedules.fire(START + timedelta(day))
    assert titles(yard, inbox) == ["[default] n was skipped"]
    assert "2030-01-02 02:00 UTC" in inbox.last[0]["text"]
    finish(yard)
    assert (titles(yard, inbox), inbox.last[0]["text"]) == (
        ["[default] n ran"],
        "Job 1: 1 of 1 ok.",
    )

    lost = nightly(yard, NOOP | {"source": {"git": f"file://{tmp_path}/none"}}, name="lost")
    yard.schedules.run_now(lost.id)
    assert titles(yard, inbox) == ["[default] lost failed"]
    assert "does not appear to be a git repository" in inbox.last[0]["text"]


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_delivery_is_retried_and_the_url_shows_nowhere(yard, client, http, inbox, scheme, caplog):
    caplog.set_level(logging.DEBUG)
    target = client.add_target({"url": f"{scheme}://{inbox.address}/hunter2"})
    assert client.test_target(target).state == "delivered"
    inbox.messages, inbox.status = [], 500
    yard.schedules.run_now(nightly(yard, name="@everyone").id)
    finish(yard)
    assert (titles(yard, inbox), client.notices()[0].state) == ([], "waiting")
    assert not yard.notices.deliver_one(time.time() + RETRY_SECONDS[0] - 2)
    inbox.status = 200
    assert yard.notices.deliver_one(time.time() + RETRY_SECONDS[0])
    assert not yard.notices.deliver_one(time.time() + 1e6)
    assert (client.notices()[0].state, client.notices()[0].attempts) == ("delivered", 2)
    assert ("@everyone" in inbox.messages[0]["title"]) == (scheme == "http")

    client.export_fully(export := io.BytesIO())
    shown = [http.get(f"/api/v1/{x}").text for x in ("targets", "notices")]
    assert "hunter2" not in "".join([*shown, caplog.text, repr(export.getvalue())])


def test_a_dead_target_is_given_up_on_and_a_bad_url_is_not_echoed(yard, client, inbox, hook):
    inbox.status = 503
    yard.schedules.run_now(nightly(yard).id)
    finish(yard)
    titles(yard, inbox)
    for day in range(1, 12):
        yard.notices.deliver_one(time.time() + day * 86_400)
    (notice,) = client.notices()
    assert (notice.state, notice.attempts, notice.error) == ("abandoned", 10, "it answered 503")
    assert len({headers["webhook-id"] for headers, _ in inbox.requests}) == 1
    for request in ({"url": "hunter2://x"}, {"url": "hunter2", "kind": "webhook"}):
        with pytest.raises(InvalidInput) as refusal:
            client.add_target(request)
        assert "hunter2" not in str(refusal.value)
    client.remove_target(hook)
    assert (client.targets(), client.notices()) == ([], [])

"""South's staff use its console in Chromium, while two real services run."""

import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest
from playwright.sync_api import expect
from service.support import Consortium, until
from web.browsing import assert_accessible
from web.consoles import FORMULA, MARKUP, give_data, wages

import cotally as mpc
from cotally.cli.records import records
from cotally.cli.service.request import request


@pytest.fixture(scope="module")
def pair(tmp_path_factory, state_homes):
    pair = Consortium(tmp_path_factory.mktemp("console"), "north", "south")
    give_data(pair.root / "north", 100)
    give_data(pair.root / "south", 2000)
    pair.start("north", "--stock=0")
    pair.start("south", "--stock=0", "--console=0", "--console-user=privacy-officer")
    try:
        pair.url = until(lambda: re.search(r"console: at (\S+),", pair.log("south")))[1]
        pair.token = (pair.root / "south/service/tokens/privacy-officer.token").read_text().strip()
        pair.await_idle()
        yield pair
    finally:
        pair.close()


def sign_in(page, url, token):
    page.goto(url)
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def go_to(page, section):
    page.get_by_role("navigation", name="Console").get_by_role("link", name=section).click()
    return page.get_by_role("main")


def test_from_a_pending_study_to_its_result_and_the_record(pair, page):
    refused = []
    page.on("console", lambda x: "Content Security" in x.text and refused.append(x.text))
    sign_in(page, pair.url, pair.token)
    main = page.get_by_role("main")
    expect(main).to_contain_text("Nothing is waiting")

    study = wages(pair.root / "wages.study", name=MARKUP)
    with pytest.raises(mpc.PeerError, match="south has not approved"):
        pair.request("north", study, "times=3")
    main.get_by_role("link", name=MARKUP).click()  # It appears without a reload.
    expect(main).to_contain_text("It is allowed")
    expect(main.get_by_role("row", name="total everyone staff.grade and staff.pay")).to_be_visible()
    expect(main).to_contain_text("south needs 2 of its own rows of staff in a cell")
    expect(main).to_contain_text("The output 'total' is")
    expect(page.get_by_role("textbox", name="Value of times")).to_have_value("3")
    expect(main).to_contain_text("and not only 3")
    page.get_by_label("Number of runs").fill("2")
    page.get_by_label("Last day").fill("2001-01-01")
    page.get_by_role("button", name="Approve").click()
    expect(main).to_contain_text("That day has passed")
    assert_accessible(page)
    page.get_by_label("Last day").fill("2999-06-30")
    page.keyboard.press("Enter")
    expect(main).to_contain_text("2 more runs until 2999-06-30 23:59 UTC, only with times = 3")

    theirs = pair.root / "total.csv"
    request(study, pair.root / "north", ["times=3"], [f"total={theirs}"], (), None)
    expect(main).to_contain_text("Completed")
    assert_accessible(page)
    page.locator("#latest").get_by_role("link").click()
    expect(main.locator("td")).to_have_text([MARKUP, "12600.0", FORMULA, "12684.0"])
    expect(main.locator("img")).to_have_count(1)
    expect(main.locator("img")).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV of total").click()
    assert download.value.suggested_filename == "total.csv"
    assert download.value.path().read_bytes() == theirs.read_bytes()
    assert f"'{FORMULA},12684" in theirs.read_text()
    assert_accessible(page)

    go_to(page, "Studies").locator("#approved").get_by_role("link").click()
    expect(main).to_contain_text("and not only 3")
    page.get_by_role("button", name="Revoke").click()
    expect(main).to_contain_text("No study is approved")
    expect(go_to(page, "Record")).to_contain_text("The record is intact")
    expect(main.get_by_text(re.compile(r"privacy-officer as \w+, in the console"))).to_have_count(3)
    assert_accessible(page)
    lines = records(pair.root / "south", False, (), ()).data()["records"]
    assert [x["command"] for x in lines] == ["console", "serve", "console"]
    assert not refused
    secrets = [pair.token, page.url.split("/")[4], page.context.cookies()[0]["value"], "12600"]
    assert not [x for x in secrets if x in pair.log("south") + json.dumps(lines)]


def test_the_console_and_the_service_end_apart(pair, page):
    def children(process):
        return [*map(int, Path(f"/proc/{process}/task/{process}/children").read_text().split())]

    def is_listening():
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", int(pair.url.split(":")[2].strip("/"))))

    service = pair.running["south"]
    if not Path(f"/proc/{service.pid}/task/{service.pid}/children").exists():
        pytest.skip("needs Linux's list of a process's children")
    [console] = [x for child in children(service.pid) for x in children(child)]
    os.kill(console, signal.SIGKILL)
    sign_in(page, pair.url, pair.token)
    expect(go_to(page, "Peers").get_by_role("row", name="north Connected")).to_be_visible()
    pair.running["north"].terminate()
    expect(page.get_by_role("row", name="north Not connected")).to_be_visible()
    service.kill()
    expect(page.get_by_text("The service does not answer")).to_be_visible()
    assert_accessible(page)
    assert not is_listening()

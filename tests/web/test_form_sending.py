"""The form's uploads, to a real collector and to servers that fail."""

import re

from playwright.sync_api import expect
from web.browsing import assert_accessible
from web.surveys import PARTIES, Survey, press, wages

from cotally.cli.invite import invite


def send(page, pay, *codes):
    page.get_by_label("pay", exact=True).fill(pay)
    for party, code in zip(PARTIES, codes, strict=False):
        page.get_by_label(f"Invitation code from {party}").fill(code)
    press(page, "Encrypt and send")


def test_invited_contributors_upload_and_the_parties_tally(page, shell):
    survey, firms = Survey(shell.folder, wages), ["mill", "shop"]
    given = [invite(firms, shell.folder / x, str(survey.study), False).data() for x in PARTIES]
    mill, shop = ([each["codes"][firm] for each in given] for firm in firms)
    [address] = shell.free_addresses(1)
    place = "--dir=city", "--inbox=inbox", f"--listen={address}"
    collector = shell.start("collect", survey.study, survey.peers[1], *place)
    assert any("collecting into" in line for line in collector.stderr)
    received = page.get_by_role("heading", name="Your submission has been received")

    assert page.goto(f"http://{address}/").body() == survey.html()
    send(page, "41000")
    expect(page.get_by_text(f"{address} says")).to_contain_text("code")
    page.get_by_label("code from city").fill(mill[0][::-1])
    expect(page.get_by_text("code is mistyped")).to_be_visible()
    send(page, "41000", mill[0][:-1])
    expect(page.get_by_label("code from city")).to_have_attribute("aria-invalid", "true")
    send(page, "41000", mill[1])
    expect(page.get_by_text("You have entered no code from city")).to_be_visible()
    send(page, "41000", mill[1], mill[0].lower())
    expect(received).to_be_visible()
    press(page, "Back to my answers")
    send(page, "42000")
    expect(page.get_by_text("Your earlier submission")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as saving:
        press(page, "Save the receipt")
    receipt = saving.value.path().read_text()
    assert "Invited as: mill" in receipt
    assert not re.search("|".join(["42000", *mill]), receipt, re.IGNORECASE)
    assert re.search("Receipt number: (.*)", receipt)[1] in page.inner_text("dl")

    survey.open(page, upload=f"http://{address}")
    send(page, "500", *shop)
    expect(received).to_be_visible()
    result = survey.program.run({"pay": shell.folder / "inbox"}, state=shell.folder)
    assert result["total"] == 42500


def test_a_failed_upload_loses_nothing_and_cannot_count_twice(page, tmp_path):
    """Playwright answers in the server's place, so no request leaves the browser."""
    survey, bodies = Survey(tmp_path, wages), []
    answers = [
        None,
        {"status": 200, "body": "<h1>Welcome</h1>"},
        {"status": 201, "json": {"receipt": "another"}},
        {"status": 507, "json": {"error": "<b>full</b>"}},
    ]

    def answer(route):
        bodies.append(route.request.post_data_buffer)
        if reply := answers[len(bodies) - 1]:
            return route.fulfill(**reply, headers={"Access-Control-Allow-Origin": "*"})
        return route.abort()

    page.route("http://127.0.0.1:8/**", answer)
    survey.open(page, upload="http://127.0.0.1:8")
    press(page, "Encrypt and send")
    expect(page.get_by_text("Nothing is filled in yet")).to_be_visible()
    page.get_by_label("pay", exact=True).fill("7")
    for said in "No answer came", "(status 200)", "(status 201)", "says: <b>full</b>":
        press(page, "Encrypt and send")
        expect(page.get_by_text(said)).to_be_visible()
    expect(page.get_by_text("both would count")).to_be_visible()
    assert bodies == [survey.save(page, "pay").read_bytes()] * 4

    blocked = page.evaluate(
        """() => new Promise((done) => {
          addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
          fetch("http://127.0.0.1:8/other").catch(() => {});
        })"""
    )
    assert (blocked, len(bodies)) == ("connect-src", 4)

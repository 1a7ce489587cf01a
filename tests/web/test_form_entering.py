"""Typing, pasting and choosing files on the form, in Chromium."""

import io
import re

import pandas as pd
from playwright.sync_api import expect
from web.browsing import assert_accessible
from web.surveys import PAY, Survey, cell, choose, paste, payroll, press, submitted

import cotally as mpc

MARKUP = '</script><img src="x"> & <!--'


def test_the_parties_tally_what_was_typed_pasted_and_chosen_with_no_network(page, tmp_path):
    survey, requests = Survey(tmp_path, payroll), []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    survey.open(page)
    expect(page.get_by_role("button", name="Encrypt and send")).to_have_count(0)

    cell(page, "level", 1).focus()
    for text in "junior", "2020-01-31", "100", "senior", "2021-02-28", "lots":
        page.keyboard.insert_text(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(page.locator(".summary")).to_be_focused()
    press(page, "Encrypt and save as a file")
    expect(cell(page, "pay", 2)).to_be_focused()
    expect(cell(page, "pay", 2)).to_have_accessible_description(re.compile("not a .*number"))
    expect(page.locator("[aria-invalid=true]")).to_have_count(1)
    assert_accessible(page)
    page.keyboard.insert_text("200")
    survey.save(page, "staff")

    survey.open(page)
    paste(cell(page, "level", 1), "junior\t02/03/2024\t300\r\n")
    press(page, "Encrypt and save as a file")
    expect(page.get_by_text("Answer the question above")).to_be_visible()
    page.get_by_role("radio", name="March").check()
    survey.save(page, "staff")

    survey.open(page)
    sheet = {"name": ["Ada"], "pay": [400], "level": ["senior"], "joined": [pd.Timestamp("2022")]}
    pd.DataFrame(sheet).to_excel(workbook := io.BytesIO(), index=False)
    choose(page, "staff.xlsx", workbook.getvalue())
    expect(cell(page, "pay", 1)).to_have_value("400")
    survey.save(page, "staff")

    staff = survey.program.run({"staff": tmp_path / "staff"}, state=tmp_path)["staff"]
    assert staff.sort_values("pay").astype(str).to_numpy().tolist() == [
        ["junior", "2020-01-31", "100"],
        ["senior", "2021-02-28", "200"],
        ["junior", "2024-03-02", "300"],
        ["senior", "2022-01-01", "400"],
    ]
    assert set(requests) == {(tmp_path / "form.html").as_uri()}
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_nothing_typed_is_lost_and_a_late_bad_cell_is_found(page, tmp_path):
    Survey(tmp_path, payroll).open(page)
    cell(page, "pay", 1).fill("7")
    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        for year in "2023", "2024":
            sheet = pd.DataFrame({"level": ["junior"], "joined": ["2020-01-01"], "pay": [year]})
            sheet.to_excel(writer, sheet_name=year, index=False)
    choose(page, "years.xlsx", workbook.getvalue())
    expect(page.get_by_role("button", name="Continue")).to_be_disabled()
    press(page, "Encrypt and save as a file")
    expect(page.get_by_text("Finish or cancel the reading")).to_be_visible()
    page.get_by_role("radio", name="2024").check()
    press(page, "Continue")
    expect(cell(page, "pay", 1)).to_have_value("2024")
    press(page, "Undo")
    choose(page, "other.csv", b"a,b\n1,2\n")
    expect(page.get_by_text("The table is unchanged")).to_contain_text("other.csv")
    paste(cell(page, "pay", 1), "1\t2\n")
    expect(page.get_by_text("there is room for 1")).to_be_visible()
    expect(cell(page, "pay", 1)).to_have_value("7")

    rows = [f"junior,2020-01-01,{-1 if at == 777 else at}" for at in range(1, 1001)]
    choose(page, "staff.csv", "\n".join(["level,joined,pay", *rows]).encode())
    press(page, "Go to the next problem")
    expect(cell(page, "pay", 777)).to_be_focused()
    page.keyboard.insert_text("777")
    page.keyboard.press("PageDown")
    expect(cell(page, "pay", 792)).to_be_focused()
    expect(page.locator(".summary")).to_contain_text("1,000 rows, and every cell is in order")
    press(page, "Last")
    paste(cell(page, "level", 1001), "pay\tjoined\tlevel\n5\t2020-01-01\tsenior\n")
    expect(page.locator(".summary")).to_contain_text("1,001 rows")

    press(page, "Empty row 1,001")
    expect(page.locator(".summary")).to_contain_text("1,000 rows")

    for _ in range(3):
        press(page, "Undo")
    expect(cell(page, "pay", 1)).to_have_value("7")
    with page.expect_event("dialog") as asking:
        page.evaluate("setTimeout(() => location.reload())")
    asking.value.dismiss()
    expect(cell(page, "pay", 1)).to_have_value("7")


def test_every_kind_of_input_and_text_that_looks_like_markup(page, tmp_path):
    person = {
        MARKUP: mpc.Category([MARKUP, 7]),
        "id": mpc.Key(),
        "town": mpc.Text(12),
        "seen": mpc.DateTime("2024-01-01", "2025-01-01", zone="Europe/Paris"),
        "hours": mpc.Real(0, 80, decimals=1, missing=True),
    }

    @submitted(
        me=mpc.Table(person, max_rows=1),
        token=mpc.Bytes(2),
        raw=mpc.Element(),
        series=(PAY, (None,)),
        square=(mpc.Real(-9, 9, decimals=2), (2, 2)),
    )
    def everything(me, token, raw, series, square):
        shown = {MARKUP: me.drop(columns="id"), "known": (me["id"] == "P7").sum()}
        return shown | {"token": token, "raw": raw, "series": series, "square": square}

    survey = Survey(tmp_path, everything)
    survey.open(page)
    names = "me", "token", "raw", "series", "square"
    part = {x: page.get_by_role("region", name=f"Your answers: {x}") for x in names}
    part["me"].get_by_label(MARKUP).select_option(MARKUP)
    press(part["me"], "Encrypt and save as a file")
    expect(part["me"].get_by_text("Fill this in")).to_have_count(3)
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    assert page.locator("img").count() == 0
    assert_accessible(page)

    for label, text in {"id": "P7", "town": "Århus", "seen": "2024-07-01 12:30"}.items():
        part["me"].get_by_label(label, exact=True).fill(text)
    part["token"].get_by_role("textbox").fill("beef")
    part["raw"].get_by_role("textbox").fill("12345678901234567890123")
    paste(part["series"].get_by_role("textbox").first, "1\t2\t3\t4\n")
    paste(cell(part["square"], 1, 1), "1.25\t-2\n")
    press(part["square"], "Encrypt and save as a file")
    expect(cell(part["square"], 1, 2)).to_have_attribute("aria-invalid", "true")
    paste(cell(part["square"], 1, 2), "3\t4\n")
    for name in names:
        survey.save(part[name], name)
    got = survey.opened(*names)
    [me] = got[MARKUP].to_dict("records")
    assert pd.isna(me.pop("hours"))
    seen = pd.Timestamp("2024-07-01 12:30", tz="Europe/Paris")
    assert (me, got["known"]) == ({MARKUP: MARKUP, "town": "Århus", "seen": seen}, 1)
    assert [bytes(each) for each in got["token"]] == [b"\xbe\xef"]
    assert list(got["raw"]) == [12345678901234567890123]
    assert got["series"].tolist() == [1, 2, 3, 4]
    assert got["square"].tolist() == [[1.25, -2], [3, 4]]

"""What `cotally form` writes, without a browser."""

import hashlib
import html
import re
import shutil

import numpy as np
import pytest
from web.surveys import PARTIES, PAY, STAFF, Survey, submitted, wages

import cotally as mpc
from cotally.cli.form import form
from cotally.web.form import form_page


def words(survey):
    body = survey.html().decode().split("<main")[1].split("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_page_depends_on_neither_names_of_files_nor_addresses(shell):
    @submitted(pay=PAY)
    def checked(pay):
        return {"top": mpc.check_range(pay.max(), 0, 1000)}

    survey = Survey(shell.folder, checked)
    shutil.copy(survey.study, shell.folder / "other name.study")
    survey.paths[0].write_text(survey.paths[0].read_text().replace(":1", ":2"))
    report = shell.json("form", "other name.study", *survey.peers[::-1], "--out=page.html")
    page = (shell.folder / "page.html").read_bytes()
    assert page == survey.html()
    assert report["sha256"] == hashlib.sha256(page).hexdigest()
    assert all(card.fingerprint in words(survey) for card in survey.cards)
    assert "whether the study's checks on the data hold" in words(survey)
    assert b"Permission is hereby granted" in page


def test_it_says_who_learns_what_and_warns_of_single_answers(tmp_path):
    inputs = {
        "staff": mpc.Input(mpc.CLIENTS, STAFF),
        "months": mpc.Input(mpc.CLIENTS, PAY, shape=(12,)),
        "own": mpc.Input("city", PAY, shape=(None,)),
        "floor": mpc.Param(PAY),
    }

    @mpc.program(parties=PARTIES, inputs=inputs)
    def study(staff, months, own, floor):
        return {
            "above": (staff["pay"] > floor).sum(),
            "top": mpc.to("city", staff["pay"].max()),
            "years": months.reshape(-1, 12).sum(axis=1),
            "rich": np.sum(mpc.reveal(months > 9)),
            "kept": mpc.seal(months),
            "theirs": own.max(),
        }

    said = words(Survey(tmp_path, study))
    assert "above A number staff.pay Every party" in said
    assert "top A number staff.pay Only city" in said
    assert re.findall(r"The result (\w+) can show ([\w ]+) single", said) == [
        ("top", "city"),
        ("years", "city and university"),
    ]
    assert "every party can learn about single values of months" in said
    assert "The parties keep kept, which is made from months, in encrypted form" in said
    assert "how many rows of staff you give" in said
    assert "rows of months" not in said
    assert "The parties choose floor" in said
    assert "; the values that the program reveals" in said


@pytest.mark.parametrize(
    ("given", "allowed"),
    [
        (None, "'self'"),
        ("https://survey.example.org", "https://survey.example.org/submissions"),
        ("http://127.0.0.1:8000/pay/", "http://127.0.0.1:8000/pay/submissions"),
        ("https://survey.example.org/in", "https://survey.example.org/in"),
    ],
)
def test_the_policy_allows_only_the_upload(tmp_path, given, allowed):
    survey = Survey(tmp_path, wages)
    page = form_page(survey.program._declaration, survey.cards, given)
    rules = dict(rule.split(" ", 1) for rule in page.policy.split("; "))
    assert (rules["default-src"], rules["connect-src"]) == ("'none'", allowed)
    assert page.policy.removesuffix("; frame-ancestors 'none'").encode() in page.html


def test_refusals(tmp_path):
    survey, out = Survey(tmp_path, wages), tmp_path / "form.html"
    for url in [
        *("example.org", "ftp://example.org", "https://*.example.org", "https://example.org:99999"),
        *("https://a:b@example.org", "https://example.org/?a", "https://example.org/; img-src *"),
        *('https://example.org/"', "https://example.org/../a", "https://example.org\n", ""),
    ]:
        with pytest.raises(mpc.InputError, match="--upload must be"):
            form(str(survey.study), survey.paths, out, url)
    with pytest.raises(mpc.InputError, match="no card is given for university"):
        form(str(survey.study), survey.paths[:1], out, None)
    assert not out.exists()
    for _ in range(2):
        form(str(survey.study), survey.paths, out, None)
    out.write_text("<h1>Our home page</h1>")
    with pytest.raises(mpc.InputError, match="something other than a form"):
        form(str(survey.study), survey.paths, out, None)

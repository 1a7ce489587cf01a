"""How a result and a plan show in a notebook."""

from html.parser import HTMLParser

import pandas as pd

import cotally as mpc

MARKUP = "<img src=x>&amp;\u202e"
SHOWN = "<img src=x>&amp;\\u202e"


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@mpc.program(inputs={"x": mpc.Input(["a", "b"], mpc.Int(0, 9))})
def job(x):
    series = pd.Series(x, pd.Index([MARKUP, "b"], name=MARKUP), name=MARKUP)
    grid = pd.DataFrame({MARKUP: series, "cell": MARKUP}).rename_axis(MARKUP, axis=1)
    product = x[0] * x[1]  # <img src=y>
    return {MARKUP: product, "parts": {MARKUP: [series, MARKUP]}, "own": mpc.to("b", grid)}


def test_a_result_has_tables_and_no_markup_of_the_users():
    page = Page(job.simulate({"x": {"a": 6, "b": 7}}))
    assert page.tags == {"div", "p", "strong", "pre", "table", "thead", "tbody", "tr", "th", "td"}
    assert page.text.count(SHOWN) == 12
    assert "42" in page.text
    assert "own (only b learns it)" in page.text


def test_a_plan_says_all_that_its_text_says():
    plan = job.plan()
    page = Page(plan)
    assert page.tags == {"div", "pre", "table", "thead", "tbody", "tr", "th", "td"}
    assert "".join(page.text.split()) == "".join(str(plan).split())
    assert "<img src=y>" in page.text

from importlib.resources import files

from web.browsing import assert_accessible, violations

STYLE = files("cotally.web").joinpath("style.css").read_text()
STATES = "".join(
    f'<p class="notice {tone}">A <a href="#x">link</a> <span class="muted">and more</span></p>'
    f'<span class="badge {tone}">state</span>'
    for tone in ("", "good", "warn", "bad")
)
SAMPLE = f"""<!doctype html><html lang="en"><title>Sample</title><style>{STYLE}</style>
<main class="page"><h1>Sample</h1><p class="empty">Nothing</p><div class="card">{STATES}
<div class="field"><label for="x">Pay</label><p class="hint">A year's</p>
<input id="x" aria-invalid="true" value="much"><p class="error">Not a number</p></div>
<dl class="facts"><dt>Key</dt><dd class="fingerprint">{"0" * 64}</dd></dl>
<button class="primary">Yes</button> <button class="danger">No</button></div></main>"""


def test_every_colour_can_be_read_and_nothing_is_loaded(page):
    assert "url(" not in STYLE
    assert "@import" not in STYLE
    page.set_content(SAMPLE)
    assert_accessible(page)
    page.add_style_tag(content=":root { --muted: #aaa }")
    assert violations(page)[0].startswith("color-contrast")

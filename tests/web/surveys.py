"""A study with its parties and its form, and a contributor's moves on that form."""

from playwright.sync_api import expect

import cotally as mpc
from cotally import _engine
from cotally.web.form import form_page

PARTIES = ["city", "university"]
PAY = mpc.Int(0, 500_000)
STAFF = mpc.Table(
    {"level": mpc.Category(["junior", "senior"]), "joined": mpc.Date("2000-01-01", "2030-12-31")}
    | {"pay": PAY}
)


def submitted(**inputs):
    """Each is a type, or a type and a shape."""
    kinds = {name: x if isinstance(x, tuple) else (x,) for name, x in inputs.items()}
    return mpc.program(
        parties=PARTIES, inputs={name: mpc.Input(mpc.CLIENTS, *x) for name, x in kinds.items()}
    )


@submitted(pay=PAY)
def wages(pay):
    return {"total": pay.sum()}


@submitted(staff=STAFF)
def payroll(staff):
    return {"staff": staff}


class Survey:
    def __init__(self, folder, program):
        self.folder, self.study = folder, folder / "survey.study"
        program.save(self.study)
        self.program = mpc.load(self.study)
        for party in PARTIES:
            _engine.Identity.create(folder / party, party, "127.0.0.1:1")
        self.paths = [folder / party / f"{party}.card" for party in PARTIES]
        self.cards = [_engine.Card.load(path) for path in self.paths]
        self.peers = [f"--peer={path}" for path in self.paths]

    def html(self, upload=None):
        return form_page(self.program._declaration, self.cards, upload).html

    def open(self, page, upload=None):
        (file := self.folder / "form.html").write_bytes(self.html(upload))
        page.goto(file.as_uri())

    def save(self, part, name):
        """Into that input's inbox. `part` is the page, or one input's part of it."""
        page = getattr(part, "page", part)
        with page.expect_download() as saving:
            press(part, "Encrypt and save as a file")
        saving.value.save_as(file := self.folder / name / saving.value.suggested_filename)
        expect(part.get_by_text("Saved, but not yet sent")).to_be_visible()
        return file

    def opened(self, *names):
        """The outputs from the inboxes, with the parties' keys but without the protocol."""
        return self.program.simulate({x: self.folder / x for x in names}, state=self.folder)


def press(part, name):
    part.get_by_role("button", name=name, exact=True).click()


def cell(part, column, row):
    return part.get_by_label(f"{column}, row {row}", exact=True)


def paste(box, text):
    """As the browser does on Ctrl-V, but without the machine's clipboard."""
    box.focus()
    box.evaluate(
        """(box, text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", text);
          box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
        }""",
        text,
    )


def choose(part, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    part.get_by_label("CSV or Excel file").set_input_files(file)

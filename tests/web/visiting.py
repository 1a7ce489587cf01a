"""The console without a service or a browser."""

import hashlib
import http.client
import json
import re
from contextlib import contextmanager
from urllib.parse import urlencode

from conftest import PATIENCE, Shell
from web.consoles import give_data

from cotally.cli.outputs.stored import stored
from cotally.cli.service.console import access, planner, reviews, studies, submissions
from cotally.cli.service.console.app import application
from cotally.cli.service.console.pages import Console
from cotally.cli.service.console.process import Flags, listening
from cotally.cli.service.progress import Progress
from cotally.options import Options
from cotally.service.folder import Folder, new_job
from cotally.service.settings import Settings

PLAN_APART = reviews._plan


class Client:
    """Sends what a browser would, unless it is told otherwise."""

    def __init__(self, root, site, console, log):
        self.folder, self.console, self.log = console.settings.folder, console, log
        self.files, self.address, self.root, self.cookie = root, site.url.split("/")[2], "/", ""

    def ask(self, path, form=None, **headers):
        own = {"Cookie": self.cookie, "Origin": f"http://{self.address}", "Host": self.address}
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        connection.request(
            "GET" if form is None else "POST",
            path if path.startswith("/") else self.root + path,
            form and urlencode(form),
            {name: x for name, x in (own | headers).items() if x is not None},
        )
        answer = connection.getresponse()
        answer.text = answer.read().decode(errors="replace")
        connection.close()
        return answer

    def token(self, user="privacy-officer"):
        return (self.folder.path / f"tokens/{user}.token").read_text()

    def sign_in(self, user="privacy-officer"):
        answer = self.ask("/", {"token": self.token(user)})
        self.root, self.cookie = answer.headers["Location"], answer.headers["Set-Cookie"]
        self.cookie = self.cookie.partition(";")[0]
        return answer

    def pending(self, study, **params):
        data = study if isinstance(study, bytes) else study(self.files / "x.study").read_bytes()
        digest = hashlib.sha256(data).hexdigest()
        self.folder.study(digest).write_bytes(data)
        with self.folder.changing() as state:
            entry = {"sender": "north", "time": "", "bytes": len(data)}
            state["pending"][digest] = entry | {"params": json.dumps(params)}
        return digest

    def form(self, digest, query=""):
        found = re.search(r'name="shown" value="(\w+)"', self.ask(f"studies/{digest}{query}").text)
        return found and {"shown": found[1], "runs": "1"}

    def open_in(self, page, path):
        name, _, value = self.cookie.partition("=")
        url = f"http://{self.address}{self.root}"
        page.context.add_cookies([{"name": name, "value": value, "url": url}])
        page.goto(url + path)
        return page.get_by_role("main")

    def approvals(self):
        return self.folder.read()["approvals"]

    def result(self, **outputs):
        facts = {"digest": "", "from": "north", "time": "", "error": None, "remark": "", "plan": ""}
        values = {name: stored(x) for name, x in outputs.items()}
        whole = {**facts, "result": {"outputs": dict.fromkeys(outputs)}, "values": values}
        self.folder.write_result(job := new_job(), whole)
        return f"results/{job}"


@contextmanager
def visiting(tmp_path, monkeypatch):
    """Studies are planned in this process, to save time."""
    monkeypatch.setattr(
        reviews, "_plan", lambda task, _: json.loads(json.dumps(planner.answer(task)))
    )
    for module in (studies, submissions):
        monkeypatch.setattr(module, "WAIT_SECONDS", PATIENCE)
    Shell(tmp_path).init("north", "south")
    give_data(tmp_path / "south", 10)
    folder, log, peers = (
        Folder.owned(tmp_path / "south"),
        [],
        {"north": tmp_path / "north/north.card"},
    )
    settings = Settings(folder, "south", peers, None, Options.parse({}), 0, log.append)
    sessions = access.Sessions(access.Tokens(folder, ["privacy-officer", "auditor"]))
    console = Console(settings, sessions, reviews.Reviews(), Progress())
    site, guard = listening(Flags("0", (), ["console.example"], None, None))
    with site.in_background(application(console, guard)):
        client = Client(tmp_path, site, console, log)
        client.sign_in()
        yield client

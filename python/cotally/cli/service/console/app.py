"""The console's addresses. All but the page to sign in, the style and the script need a session."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from cotally.cli.service.console import results, standing, studies, submissions
from cotally.cli.service.console.access import Session
from cotally.cli.service.console.guard import Guard
from cotally.cli.service.console.pages import Console, Refusal, Visit, render
from cotally.errors import Error
from cotally.service.endings import as_error

_MOST_FORM_BYTES = 2**16
_Endpoint = Callable[[Request], Awaitable[Response]]


def _sign_out(visit: Visit) -> Response:
    visit.console.sessions.end(visit.session)
    response = RedirectResponse("/", 303)
    response.delete_cookie(visit.session.cookie_name, visit.session.root)
    return response


PAGES: list[tuple[str, str, Callable[[Visit], Response]]] = [
    ("GET", "", standing.overview),
    ("GET", "studies/{digest}", studies.study),
    ("POST", "studies/{digest}/approve", studies.approve),
    ("POST", "studies/{digest}/decline", studies.decline),
    ("POST", "studies/{digest}/revoke", studies.revoke),
    ("GET", "results", results.listing),
    ("GET", "results/{job}", results.result),
    ("GET", "results/{job}/all.json", results.whole),
    ("GET", "results/{job}/{number:int}.{suffix}", results.file),
    ("GET", "submissions", submissions.listing),
    ("GET", "submissions/{digest}", submissions.turnout),
    ("GET", "budget", standing.budget),
    ("GET", "record", standing.record),
    ("GET", "peers", standing.peers),
    ("POST", "sign-out", _sign_out),
]


def application(console: Console, guard: Guard) -> Starlette:
    async def sign_in(request: Request) -> Response:
        if request.method != "POST":
            return _signing_in(200)
        session = console.sessions.begin((await _form(request)).get("token", "").strip())
        if session is None:
            return _signing_in(403, "That is not a token of this console.")
        console.settings.log(f"console: {session.user} has signed in")
        response = RedirectResponse(session.root, 303)
        response.set_cookie(
            session.cookie_name,
            session.cookie,
            path=session.root,
            secure=guard.is_secure(request),
            httponly=True,
            samesite="strict",
        )
        return response

    own, shared = files(__package__) / "static", files("cotally.web")
    style = (shared / "style.css").read_bytes() + (own / "console.css").read_bytes()
    script = (own / "live.js").read_bytes()
    routes = [
        Route("/", sign_in, methods=["GET", "POST"]),
        Route("/style.css", lambda _: Response(style, media_type="text/css")),
        Route("/live.js", lambda _: Response(script, media_type="text/javascript")),
        *(
            Route(f"/s/{{key}}/{path}", _signed_in(console, page), methods=[method])
            for method, path, page in PAGES
        ),
    ]
    nowhere = Refusal(404, "There is no such page", "Check the address.")
    app = Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch)],
        exception_handlers={404: lambda *_: _refusing(nowhere, None, None)},
    )
    app.router.redirect_slashes = False  # Behind a proxy, that would send the key by plain HTTP.
    return app


def _signed_in(console: Console, page: Callable[[Visit], Response]) -> _Endpoint:
    settings = console.settings

    def answer(visit: Visit) -> Response:
        try:
            return page(visit)
        except Refusal as refusal:
            return _refusing(refusal, settings.party, visit.session)
        except Exception as cause:  # A traceback in the log could quote an output.
            if not isinstance(cause, Error):
                settings.log(f"console: {as_error(cause)}")
            failure = Refusal(500, "That did not work", str(as_error(cause)))
            return _refusing(failure, settings.party, visit.session)

    async def endpoint(request: Request) -> Response:
        session = console.sessions.find(request.path_params["key"], request.cookies)
        if session is None:
            return _signing_in(403, has_ended=True)
        form = await _form(request) if request.method == "POST" else {}
        visit = Visit(console, session, request.path_params, request.query_params, form)
        return await run_in_threadpool(answer, visit)

    return endpoint


async def _form(request: Request) -> dict[str, str]:
    """Empty if it is too long to be one of ours, or breaks off."""
    body = b""
    while (message := await request.receive())["type"] == "http.request":
        if len(body := body + message.get("body", b"")) > _MOST_FORM_BYTES:
            break
        if not message.get("more_body"):
            return dict(parse_qsl(body.decode(errors="replace")))
    return {}


def _signing_in(status: int, problem: str = "", has_ended: bool = False) -> Response:
    return render("sign_in.html", status, None, None, problem=problem, has_ended=has_ended)


def _refusing(refusal: Refusal, party: str | None, session: Session | None) -> Response:
    return render("refusal.html", refusal.status, party, session, refusal=refusal)

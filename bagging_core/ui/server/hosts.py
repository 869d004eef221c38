"""Turns away requests under a name that is not the server's, or from another site's page."""

import re
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_REFUSAL = PlainTextResponse(
    "Bagging Lab does not answer to this host name. "
    "Its operator can add the name to STREAMLIT_SERVER_ALLOWED_HOSTS.",
    status_code=403,
)


def known_hosts_only(app: ASGIApp) -> ASGIApp:
    """Streamlit checks only WebSockets, which leaves a page that never loads and says nothing."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        # Orchestrators ask for the health by the container's address.
        if scope["type"] == "http" and not scope["path"].endswith("/_stcore/health"):
            answer = app if is_known(Headers(scope=scope).get("host", "")) else _REFUSAL
        elif scope["type"] == "websocket" and _is_foreign(Headers(scope=scope)):
            answer = WebSocketClose(1008)
        await answer(scope, receive, send)

    return guarded


def is_known(host: str) -> bool:
    name = re.sub(r"\.?(:\d+)?$", "", host.lower()).strip("[]")
    known = st.get_option("server.allowedHosts") or ["*"]
    return any(fnmatchcase(name, pattern.strip().lower().rstrip(".")) for pattern in known)


def _is_foreign(headers: Headers) -> bool:
    # Before it refuses such a page, Streamlit would ask an outside host for this machine's address.
    origin = headers.get("origin")
    return not (
        origin is None
        or urlsplit(origin).netloc == headers.get("host")
        or origin in st.get_option("server.corsAllowedOrigins")
    )

"""What a request passes first: the check of its host name, and an upload's claim on memory."""

import asyncio
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.typing import UploadedFile

from bagging_core import limits
from bagging_core.ui.server import internals, visitors
from bagging_core.ui.server.cache import MB
from bagging_core.ui.server.memory import BUDGET, Claim, NoRoom

_REFUSAL = PlainTextResponse(
    "Bagging Lab does not answer to this host name. "
    "Its operator can add the name to STREAMLIT_SERVER_ALLOWED_HOSTS, "
    "where * can stand only for the start of a name, as in *.example.org.",
    status_code=403,
)
# A proxy gives up on a stalled upload, nginx after a minute.
WAIT_SECONDS, POLL_SECONDS = 30.0, 0.2
# An upload that sends nothing for this long is ended, in time for those that wait behind it.
STALL_SECONDS = 20.0
# It is received into a growing buffer, and then copied.
COPIES = 2.2
_REFUSAL_TYPE = "application/x-bagging-lab-refusal"


def known_hosts_only(app: ASGIApp) -> ASGIApp:
    """Streamlit checks only WebSockets, which leaves a page that never loads and says nothing."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        # Orchestrators ask for the health by the container's address.
        if scope["type"] == "http" and not scope["path"].endswith("/_stcore/health"):
            is_known = internals.is_host_allowed(Headers(scope=scope).get("host"))
            answer = app if is_known else _REFUSAL
        elif scope["type"] == "websocket" and _is_foreign(Headers(scope=scope)):
            answer = WebSocketClose(1008)
        await answer(scope, receive, send)

    return guarded


def _is_foreign(headers: Headers) -> bool:
    # Before it refuses such a page, Streamlit would ask an outside host for this machine's address.
    origin = headers.get("origin")
    return not (
        origin is None
        or urlsplit(origin).netloc == headers.get("host")
        or origin in st.get_option("server.corsAllowedOrigins")
    )


def within_budget(app: ASGIApp) -> ASGIApp:
    """A file claims its memory before it is received.

    The uploader could show only a status code for a refusal. So the file's bytes are passed over,
    and the page gets the cause in their place.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            return await app(scope, receive, send)
        headers, is_admitted = Headers(scope=scope), False
        length = headers.get("content-length", "")
        size = int(length) if length.isdecimal() else limits.FILE_MB.value * MB

        # Streamlit asks for the body only once it has checked the session, the token and the size.
        async def receive_if_room() -> Message:
            nonlocal is_admitted
            if not is_admitted and (refusal := await _admit(claim)):
                claiming.close()
                while (await _next_part(scope, receive)).get("more_body"):
                    pass
                return {"type": "http.request", "body": _as_file(refusal, headers)}
            is_admitted, message = True, await _next_part(scope, receive)
            claim.left_bytes = 0 if message.get("more_body") else size
            return message

        with ExitStack() as claiming:
            claim = claiming.enter_context(BUDGET.claim("Receiving the file", int(COPIES * size)))
            return await app(scope, receive_if_room, send)

    return guarded


async def _next_part(scope: Scope, receive: Receive) -> Message:
    """Ends an upload that has stalled, was broken off, or whose visitor is gone."""
    with suppress(TimeoutError):
        message = await asyncio.wait_for(receive(), STALL_SECONDS)
        if message["type"] == "http.request" and visitors.is_kept(internals.uploader(scope)):
            return message
    raise HTTPException(408, "The upload was not finished.", {"Connection": "close"})


def refusal_in(file: UploadedFile) -> str:
    return file.getvalue().decode(errors="replace") if file.type == _REFUSAL_TYPE else ""


async def _admit(claim: Claim) -> str:
    """The cause of a refusal, if there is one."""
    deadline = time.monotonic() + WAIT_SECONDS
    try:
        while await asyncio.to_thread(BUDGET.place, claim):
            if time.monotonic() > deadline:
                return (
                    "Other visitors' work is using the memory that this file needs "
                    f"({limits.MEMORY_MB.variable}). Add it again in a few minutes."
                )
            await asyncio.sleep(POLL_SECONDS)
    except NoRoom as refusal:
        return str(refusal)
    return ""


def _as_file(refusal: str, headers: Headers) -> bytes:
    boundary = headers.get("content-type", "").partition("boundary=")[2].strip('"')
    return (
        f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="refused"\r\n'
        f"Content-Type: {_REFUSAL_TYPE}\r\n\r\n{refusal}\r\n--{boundary}--\r\n"
    ).encode()

"""Serves the page and its WebSocket, on loopback and to the page's own origin only."""

import logging
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from pathlib import Path

from websockets import Headers, Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

from loaderd.protocol import MAX_REQUEST_HEAD
from loaderd.viewer.bridge import Subject, carry

HOST = "127.0.0.1"
SOCKET_PATH = "/socket"
STATIC = Path(__file__).with_name("static")
CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}

# Browsers open connections ahead of need and drop them, which the library logs as failed handshakes.
logger = logging.getLogger(__name__)
logger.addFilter(lambda record: "opening handshake failed" not in record.getMessage())


async def listen(subject: Subject, port: int) -> Server:
    """Start to serve. Port 0 is any free one. Raises `OSError`."""
    files = {
        f"/{path.relative_to(STATIC).as_posix()}": (CONTENT_TYPES[path.suffix], path.read_bytes())
        for path in STATIC.rglob("*")
        if path.suffix in CONTENT_TYPES
    }
    files["/"] = files["/index.html"]
    return await serve(
        partial(carry, subject),
        HOST,
        port,
        process_request=partial(_answer, files),
        compression=None,
        max_size=MAX_REQUEST_HEAD,
        ping_interval=None,
        close_timeout=1,
        logger=logger,
    )


def url_of(server: Server) -> str:
    return f"http://{HOST}:{next(iter(server.sockets)).getsockname()[1]}/"


def _answer(
    files: Mapping[str, tuple[str, bytes]], connection: ServerConnection, request: Request
) -> Response | None:
    """Return None to go on with the WebSocket handshake."""
    path = request.path.partition("?")[0]
    if not _is_ours(request.headers, connection.local_address[1], needs_origin=path == SOCKET_PATH):
        return connection.respond(HTTPStatus.FORBIDDEN, "The preview answers only its own host and origin.\n")
    if path == SOCKET_PATH:
        return None
    if path not in files:
        return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
    type, content = files[path]
    described = {"Content-Type": f"{type}; charset=utf-8", "Content-Length": str(len(content))}
    return Response(HTTPStatus.OK, "OK", Headers(PAGE_HEADERS | described), content)


def _is_ours(headers: Headers, port: int, *, needs_origin: bool) -> bool:
    """The host shuts out a foreign name that resolves to loopback, and the origin a foreign page."""
    hosts, origins = [host.lower() for host in headers.get_all("Host")], headers.get_all("Origin")
    suffix = "" if port == 80 else f":{port}"
    if hosts not in ([HOST + suffix], ["localhost" + suffix]):
        return False
    return origins == [f"http://{hosts[0]}"] or not (origins or needs_origin)

"""A local web server that behaves like a static host: a sub-path, ETags, and no special headers."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Self
from urllib.parse import unquote, urlsplit
from zlib import crc32

# Python's own table, without the system's: Windows may map .js to text/plain.
MIME_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
    ".woff2": "font/woff2",
}


class SiteServer(ThreadingHTTPServer):
    """Serves a directory on 127.0.0.1. Port 0 picks a free one."""

    request_queue_size = 64

    def __init__(self, directory: Path, port: int = 0, prefix: str = "/") -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.directory, self.prefix = directory.resolve(), prefix
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"

    @contextmanager
    def serve_in_background(self) -> Iterator[Self]:
        """Serve from a thread, and free the port on leaving."""
        Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield self
        finally:
            self.shutdown()
            self.server_close()

    def encode_body(self, headers: dict[str, str], body: bytes) -> bytes:
        """The body as it is sent. On this machine, compressing it would gain nothing."""
        return body

    def resolve_path(self, path: str) -> Path | None:
        """The file or directory that a URL's path names, if it lies inside the site."""
        with suppress(OSError, ValueError):
            target = (self.directory / unquote(path.removeprefix(self.prefix))).resolve()
            if path.startswith(self.prefix) and target.is_relative_to(self.directory) and target.exists():
                return target
        return None


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer
    protocol_version = "HTTP/1.1"  # Chrome ignores ETags under 1.0.

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        target = self.server.resolve_path(url.path.rstrip("/") + "/")
        if target and target.is_dir():
            if not url.path.endswith("/"):
                self._send_reply(HTTPStatus.FOUND, {"Location": url._replace(path=url.path + "/").geturl()})
                return
            target /= "index.html"
        if target and target.is_file():
            self._send_file(target, HTTPStatus.OK)
        elif (not_found_page := self.server.directory / "404.html").is_file():
            self._send_file(not_found_page, HTTPStatus.NOT_FOUND)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client may disconnect at any time.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Disabled: a first visit makes a hundred requests."""

    def _send_file(self, file: Path, status: HTTPStatus) -> None:
        body = file.read_bytes()
        headers = {
            "Content-Type": MIME_TYPES.get(file.suffix, "application/octet-stream"),
            "Cache-Control": "no-cache",
            "ETag": f'"{len(body):x}-{crc32(body):x}"',
        }
        if status is HTTPStatus.OK and self.headers["If-None-Match"] == headers["ETag"]:
            status, body = HTTPStatus.NOT_MODIFIED, b""
        self._send_reply(status, headers, body)

    def _send_reply(self, status: HTTPStatus, headers: dict[str, str], body: bytes = b"") -> None:
        body = self.server.encode_body(headers, body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        if status is not HTTPStatus.NOT_MODIFIED:
            self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")  # So that a stopped server serves no open connection.
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

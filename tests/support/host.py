"""The local server with a real host's compression, a count of the bytes sent, and an optional slow link."""

import gzip
import time
from functools import lru_cache
from threading import Lock

from bandits_site.server import SiteServer

COMPRESSIBLE_TYPES = ("text/", "application/json", "application/wasm", "application/xml", "image/svg")
CHUNK_BYTES = 16_384


@lru_cache(maxsize=256)
def compress_body(body):
    return gzip.compress(body, compresslevel=6)


class ThrottledLink:
    """Bandwidth that all connections share. The browser's own throttling does not cover every worker."""

    def __init__(self, megabits_per_second, latency_seconds):
        self.latency_seconds = latency_seconds
        self._bytes_per_second = megabits_per_second * 1e6 / 8
        self._lock = Lock()
        self._busy_until = 0.0

    def wait_for_transfer(self, byte_count):
        with self._lock:
            now = time.monotonic()
            self._busy_until = max(self._busy_until, now) + byte_count / self._bytes_per_second
            delay = self._busy_until - now
        time.sleep(delay)


class _ThrottledSocket:
    def __init__(self, socket, link):
        self._socket, self._link = socket, link

    def __getattr__(self, name):
        return getattr(self._socket, name)

    def sendall(self, data):
        for start in range(0, len(data), CHUNK_BYTES):
            chunk = data[start : start + CHUNK_BYTES]
            self._link.wait_for_transfer(len(chunk))
            self._socket.sendall(chunk)


class MeteredServer(SiteServer):
    """Set `link` to a ThrottledLink to slow down later requests."""

    def __init__(self, directory, compress=False, **options):
        super().__init__(directory, **options)
        self.compress = compress
        self.link = None
        self.responses = []  # the wall-clock time and the body size of each

    @property
    def bytes_sent(self):
        return sum(size for _, size in self.responses)

    def get_request(self):
        socket, address = super().get_request()
        return (_ThrottledSocket(socket, self.link) if self.link else socket), address

    def encode_body(self, headers, body):
        if self.compress and body and headers.get("Content-Type", "").startswith(COMPRESSIBLE_TYPES):
            headers["Content-Encoding"], body = "gzip", compress_body(body)
        self.responses.append((time.time(), len(body)))
        if self.link:
            time.sleep(self.link.latency_seconds)
        return body

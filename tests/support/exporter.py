"""The real `stepscope` program, serving on a free loopback port."""

from __future__ import annotations

import http.client
import socket
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.support.programs import STEPSCOPE, TIMEOUT_SECONDS, Program
from tests.support.scrape import Scrape

ANY_PORT = "--web.listen-address=127.0.0.1:0"
PROTOBUF = (
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited"
)


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Exporter(Program):
    """A `stepscope run` or `serve` process. The constructor waits until it has logged its URL."""

    def __init__(self, command: Sequence[str | Path], **popen_options: Any) -> None:
        super().__init__(command, **popen_options)
        try:
            self.url = self.wait_for_log(r"serving (\S+)\n")[1]
        except BaseException:
            self.__exit__()
            raise
        self.address = urlsplit(self.url).netloc

    def connect(self) -> socket.socket:
        url = urlsplit(self.url)
        return socket.create_connection((url.hostname, url.port or 0), TIMEOUT_SECONDS)

    def request(
        self,
        path: str | None = None,
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        tls: ssl.SSLContext | None = None,
    ) -> Response:
        connection = (
            http.client.HTTPSConnection(self.address, timeout=TIMEOUT_SECONDS, context=tls)
            if tls
            else http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)
        )
        try:
            connection.request(method, path or urlsplit(self.url).path, headers=headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def scrape(self) -> Scrape:
        response = self.request()
        if response.status != 200:
            raise RuntimeError(f"scrape of {self.url} failed: {response}")
        return Scrape(response.body.decode())


def start_exporter(directory: Path, *flags: str | Path, **popen_options: Any) -> Exporter:
    return Exporter([STEPSCOPE, "serve", "--dir", directory, ANY_PORT, *flags], **popen_options)


def start_wrapped_job(
    command: Sequence[str | Path], *flags: str | Path, **popen_options: Any
) -> Exporter:
    """Starts `stepscope run`. Once scraped, it waits for a final scrape after `command` exits."""
    return Exporter([STEPSCOPE, "run", ANY_PORT, *flags, "--", *command], **popen_options)


def scrape_directory(directory: Path, *flags: str | Path) -> Scrape:
    with start_exporter(directory, *flags) as exporter:
        return exporter.scrape()

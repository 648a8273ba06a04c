"""The HTTP server: routes, encodings, listen addresses and misbehaving clients."""

import gzip
import os
import select
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.exporter import PROTOBUF, Exporter, start_exporter
from tests.support.programs import BUILD, STEPSCOPE, can_unshare, run_stepscope, wait_until
from tests.support.segments import Process, make_series

WITHOUT_IPV6 = {"LD_PRELOAD": str(BUILD / "lib/libno_ipv6.so")}


@pytest.mark.parametrize(
    ("accept", "content_type"),
    [("*/*", "text/plain; version=0.0.4; charset=utf-8"), (PROTOBUF, PROTOBUF)],
)
def test_format_and_encoding_are_negotiated(writer, exporter, accept, content_type):
    writer.publish(Process(), [make_series("steps_total", 1)])
    plain = exporter.request(headers={"Accept": accept})
    compressed = exporter.request(headers={"Accept": accept, "Accept-Encoding": "gzip"})
    assert plain.headers["Content-Type"] == compressed.headers["Content-Type"] == content_type
    assert (plain.headers["Content-Encoding"], compressed.headers["Content-Encoding"]) == (
        None,
        "gzip",
    )
    assert b"stepscope_steps_total" in plain.body
    assert gzip.decompress(compressed.body) == plain.body


def test_only_index_health_and_metrics_paths_are_served(directory):
    with start_exporter(directory, "--web.telemetry-path=/gpu") as exporter:
        assert b'<a href="/gpu">' in exporter.request("/").body
        assert exporter.request("/-/healthy").status == 200
        assert exporter.scrape().get_value("exporter_writers") == 0
        for path in ("/metrics", "/control", "/../CMakeLists.txt"):
            assert exporter.request(path).status == 404


def test_http_is_read_only(exporter):
    for method in ("POST", "PUT", "DELETE", "PATCH", "OPTIONS"):
        assert exporter.request(method=method).status == 405
    head = exporter.request(method="HEAD")
    assert (head.status, head.body) == (200, b"")


def test_oversized_request_is_rejected(exporter):
    with exporter.connect() as client:
        client.sendall(b"GET /metrics HTTP/1.1\r\nCookie: ".ljust(16384, b"x"))
        assert client.recv(12).split()[1] in (b"400", b"413")
    assert exporter.request().status == 200


def test_idle_and_stalled_clients_do_not_block_scrape_or_shutdown(writer, directory):
    large_series_list = [
        make_series("range_duration_seconds", {1: 1}, range=f"{i:0250}") for i in range(5000)
    ]
    writer.publish(Process(), large_series_list)  # the scrape exceeds the socket buffers
    with start_exporter(directory, "--final-scrape-wait=0") as exporter, ExitStack() as clients:
        for _ in range(40):
            clients.enter_context(exporter.connect())
        clients.enter_context(exporter.connect()).sendall(b"GET /metrics HT")
        clients.enter_context(exporter.connect()).sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        assert exporter.request().status == 200
        exporter.process.send_signal(signal.SIGTERM)
        assert exporter.wait() == 0


def test_scrape_succeeds_with_more_idle_clients_than_threads(exporter):
    with ExitStack() as clients:
        for _ in range(100):
            clients.enter_context(exporter.connect())
        assert exporter.request().status == 200


def test_slow_request_times_out(exporter):
    with exporter.connect() as client:
        client.sendall(b"GET /metrics HTTP/1.1\r\nCookie: ")

        def send_byte_and_check_closed():
            client.send(b"x")
            return select.select([client], [], [], 0.1)[0]

        wait_until(send_byte_and_check_closed)
    assert exporter.request().status == 200


def test_address_in_use_is_reported(exporter, directory):
    result = run_stepscope("serve", "--dir", directory, "--web.listen-address", exporter.address)
    assert result.returncode == 1
    assert f"cannot listen on {exporter.address}" in result.stderr
    assert "Address already in use" in result.stderr


def test_listens_on_ipv6_address(directory):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback address")
    with start_exporter(directory, "--web.listen-address=[::1]:0") as exporter:
        assert exporter.url.startswith("http://[::1]:")
        assert exporter.request().status == 200


def test_ipv6_address_without_kernel_support_is_reported(directory):
    env_vars = os.environ | WITHOUT_IPV6
    result = run_stepscope(
        "serve", "--dir", directory, "--web.listen-address=[::1]:0", env=env_vars
    )
    assert result.returncode == 1
    assert "cannot listen on [::1]:0" in result.stderr
    assert "IPv6" in result.stderr


@pytest.mark.parametrize(("env_vars", "proc_file"), [({}, "tcp6"), (WITHOUT_IPV6, "tcp")])
def test_empty_host_listens_on_all_interfaces(directory, env_vars, proc_file):
    unshare_flags = ["--map-root-user", "--net"]  # so that nothing outside can connect
    if not can_unshare(*unshare_flags) or not Path("/proc/net", proc_file).exists():
        pytest.skip("needs a network namespace and IPv6")
    command = [
        "unshare",
        *unshare_flags,
        STEPSCOPE,
        "serve",
        "--dir",
        directory,
        "--web.listen-address=:80",
    ]
    with Exporter(command, env={**os.environ, **env_vars}) as exporter:
        assert "00000000:0050" in Path(f"/proc/{exporter.process.pid}/net/{proc_file}").read_text()

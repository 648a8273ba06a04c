"""--web.config.file: TLS, client certificates and passwords."""

import base64
import json
import shutil
import signal
import ssl
import subprocess

import pytest

from tests.support.exporter import ANY_PORT, start_exporter
from tests.support.programs import run_stepscope
from tests.support.prometheus import Prometheus

HASH_OF_SECRET = "$2b$04$4eEPqvFQS3Sep/cHjmvQL.9MxPQrHwGy1Z2TPxL8iPXakUK4keKD6"
HASH_OF_ROTATED = "$2b$04$7fGQrvFQS3Sep/cHjmvQL..skZZ1aXS/5BnaSGb8RHMtN7qH9ONoe"
TLS = {"cert_file": "server.crt", "key_file": "server.key"}
CLIENT_AUTH = {"client_ca_file": "client.crt", "client_auth_type": "RequireAndVerifyClientCert"}


@pytest.fixture(autouse=True)
def create_certificates(tmp_path):
    for name in ("server", "client", "untrusted"):
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
            f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1,DNS:{name}.test "
            f"-keyout {name}.key -out {name}.crt"
        )
        subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)


@pytest.fixture
def write_web_config(tmp_path):
    def write_config(**config):
        (tmp_path / "web.yaml").write_text(json.dumps(config))
        return f"--web.config.file={tmp_path / 'web.yaml'}"

    return write_config


@pytest.fixture
def make_client_context(tmp_path):
    def make_context(identity=None):
        tls = ssl.create_default_context(cafile=tmp_path / "server.crt")
        if identity:
            tls.load_cert_chain(tmp_path / f"{identity}.crt", tmp_path / f"{identity}.key")
        return tls

    return make_context


def test_tls_is_served_and_plain_http_is_not(directory, write_web_config, make_client_context):
    with start_exporter(directory, write_web_config(tls_server_config=TLS)) as exporter:
        assert exporter.url.startswith("https://")
        with pytest.raises(OSError):
            exporter.request()
        assert exporter.request(tls=make_client_context()).status == 200
        with exporter.connect():  # a client that never starts its handshake
            exporter.process.send_signal(signal.SIGTERM)
            assert exporter.wait() == 0


def test_tls_version_below_minimum_is_rejected(directory, write_web_config, make_client_context):
    tls12_context = make_client_context()
    tls12_context.maximum_version = ssl.TLSVersion.TLSv1_2
    with start_exporter(
        directory, write_web_config(tls_server_config={**TLS, "min_version": "TLS13"})
    ) as exporter:
        with pytest.raises(OSError):
            exporter.request(tls=tls12_context)
        assert exporter.request(tls=make_client_context()).status == 200


def test_renewed_certificate_is_used_without_restart(
    directory, tmp_path, write_web_config, make_client_context
):
    with start_exporter(directory, write_web_config(tls_server_config=TLS)) as exporter:
        for extension in ("crt", "key"):
            shutil.copy(tmp_path / f"untrusted.{extension}", tmp_path / f"server.{extension}")
        assert exporter.request(tls=make_client_context()).status == 200


def test_client_certificate_must_be_signed_by_configured_ca(
    directory, write_web_config, make_client_context
):
    with start_exporter(
        directory, write_web_config(tls_server_config={**TLS, **CLIENT_AUTH})
    ) as exporter:
        for identity in (None, "untrusted"):
            with pytest.raises(OSError):
                exporter.request(tls=make_client_context(identity))
        assert exporter.request(tls=make_client_context("client")).status == 200


def test_basic_auth_accepts_only_valid_credentials(directory, write_web_config):
    with start_exporter(
        directory, write_web_config(basic_auth_users={"ann": HASH_OF_SECRET})
    ) as exporter:

        def get_status(credentials):
            header = "Basic " + base64.b64encode(credentials).decode()
            return exporter.request(headers={"Authorization": header}).status

        assert get_status(b"ann:secret") == get_status(b"ann:secret") == 200
        for invalid_credentials in (
            b"ann:secre",
            b"ann:secret\0x",
            b"bob:secret",
            b"ann:",
            b"ann",
            b"",
        ):
            assert get_status(invalid_credentials) == 401
        assert exporter.request().headers["WWW-Authenticate"].startswith("Basic")


def test_prometheus_scrapes_with_mutual_tls_and_basic_auth(directory, tmp_path, write_web_config):
    flag = write_web_config(
        tls_server_config={**TLS, **CLIENT_AUTH}, basic_auth_users={"ann": HASH_OF_SECRET}
    )
    files = {"ca_file": "server.crt", "cert_file": "client.crt", "key_file": "client.key"}
    options = {
        "scheme": "https",
        "tls_config": files,
        "basic_auth": {"username": "ann", "password": "secret"},
    }
    with (
        start_exporter(directory, flag) as exporter,
        Prometheus(tmp_path, [exporter.address], scrape_options=options) as prometheus,
    ):
        assert prometheus.wait_for_result("up")[0].value == 1


@pytest.mark.parametrize(
    "config",
    [
        {"tls_server_config": None, "http_server_config": None},
        {"tls_server_config": {}, "http_server_config": {"http2": False}},
        {"tls_server_config": {"cert_file": "", "key_file": "", "client_auth_type": ""}},
        {"tls_server_config": {**TLS, "min_version": "TLS10", "cipher_suites": []}},
        {"tls_server_config": {**TLS, "cipher_suites": ["TLS_AES_128_GCM_SHA256"]}},
        {"tls_server_config": {**TLS, "client_auth_type": "RequestClientCert"}},
        {"tls_server_config": {**TLS, "prefer_server_cipher_suites": False}},
    ],
)
def test_config_that_promtool_accepts_is_served(
    directory, tmp_path, write_web_config, make_client_context, config
):
    flag = write_web_config(**config)
    subprocess.run(["promtool", "check", "web-config", tmp_path / "web.yaml"], check=True)
    uses_tls = bool((config["tls_server_config"] or {}).get("cert_file"))
    with start_exporter(directory, flag) as exporter:
        assert exporter.request(tls=make_client_context() if uses_tls else None).status == 200


def test_cipher_suites_and_curves_are_enforced(directory, write_web_config, make_client_context):
    suites = ["TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"]
    tls = {**TLS, "cipher_suites": suites, "curve_preferences": ["CurveP256"]}
    with start_exporter(directory, write_web_config(tls_server_config=tls)) as exporter:

        def negotiate_cipher(context):
            with context.wrap_socket(exporter.connect(), server_hostname="127.0.0.1") as connection:
                return connection.cipher()[0]

        context = make_client_context()
        assert negotiate_cipher(context).startswith("TLS_")  # TLS 1.3, after a HelloRetryRequest
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        assert negotiate_cipher(context) == "ECDHE-ECDSA-AES128-GCM-SHA256"
        context.set_ciphers("ECDHE-ECDSA-CHACHA20-POLY1305")
        with pytest.raises(OSError):
            negotiate_cipher(context)
        context = make_client_context()
        context.set_ecdh_curve("secp384r1")
        with pytest.raises(OSError):
            negotiate_cipher(context)


def test_inline_certificates_and_allowed_sans_follow_the_file(
    directory, tmp_path, write_web_config, make_client_context
):
    def write_allowed_sans(*names):
        tls = {
            "cert": (tmp_path / "server.crt").read_text(),
            "key": (tmp_path / "server.key").read_text(),
            "client_ca": "".join((tmp_path / f"{n}.crt").read_text() for n in ("server", "client")),
            "client_auth_type": "RequireAndVerifyClientCert",
            "client_allowed_sans": names,
        }
        return write_web_config(tls_server_config=tls)

    with start_exporter(directory, write_allowed_sans("client.test", "untrusted.test")) as exporter:
        assert exporter.request(tls=make_client_context("client")).status == 200
        for identity in (None, "server", "untrusted"):
            with pytest.raises(OSError):
                exporter.request(tls=make_client_context(identity))
        write_allowed_sans("127.0.0.1")
        assert exporter.request(tls=make_client_context("server")).status == 200


def test_headers_and_rate_limit_are_applied(directory, write_web_config):
    headers = {"X-Frame-Options": "deny", "Strict-Transport-Security": "max-age=60"}
    flag = write_web_config(
        http_server_config={"headers": headers}, rate_limit={"interval": "1h", "burst": 2}
    )
    with start_exporter(directory, flag) as exporter:
        responses = [exporter.request() for _ in range(3)]
    assert [response.status for response in responses] == [200, 200, 429]
    assert headers.items() <= dict(responses[0].headers).items()


def test_rotated_password_replaces_the_old_one(directory, tmp_path, write_web_config):
    flag = write_web_config(basic_auth_users={"ann": HASH_OF_SECRET})
    with start_exporter(directory, flag) as exporter:

        def get_statuses():
            tokens = [base64.b64encode(text).decode() for text in (b"ann:secret", b"ann:rotated")]
            return [
                exporter.request(headers={"Authorization": f"Basic {token}"}).status
                for token in tokens
            ]

        assert get_statuses() == [200, 401]
        for incomplete_text in ("", "basic_auth_users:\n", "basic_auth_users: {ann: $2b$"):
            (tmp_path / "web.yaml").write_text(incomplete_text)
            assert get_statuses() == [500, 500]
        write_web_config(basic_auth_users={"ann": HASH_OF_ROTATED})
        assert get_statuses() == [401, 200]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"basic_auth_users": None}, "basic_auth_users: has no users"),
        ({"basic_auth_users": {}}, "basic_auth_users: has no users"),
        ({"basic_auth_user": {}}, 'did you mean "basic_auth_users"'),
        ({"http_server_config": {"headers": {"Server": "x"}}}, 'unknown key "Server"'),
        ({"http_server_config": {"headers": {"X-XSS-Protection": "1\nA: b"}}}, "line break"),
        ({"rate_limit": {"interval": "1s"}}, "set burst to 1 or more"),
        ({"tls_server_config": {**TLS, "cipher_suites": ["TLS_RSA_WITH_NULL_SHA"]}}, "insecure"),
        ({"tls_server_config": {**TLS, "max_version": "TLS11"}}, "max_version is below TLS12"),
        ({"tls_server_config": {**TLS, "client_allowed_sans": ["a"]}}, "needs client_auth_type"),
        ({"tls_server_config": {"cert_file": "server.crt", "key": "hunter2"}}, "cannot use key"),
        ({"tls_server_config": {"cert_file": "server.crt"}}, "needs cert_file and key_file"),
        ({"tls_server_config": {**TLS, "key_file": "client.key"}}, "cannot use key_file"),
        ({"tls_server_config": {**TLS, "cert_file": "missing.crt"}}, "missing.crt: No such file"),
        ({"tls_server_config": {**TLS, "client_ca_file": "client.crt"}}, "must be set together"),
        ({"basic_auth_users": {"ann": "hunter2"}}, "basic_auth_users.ann: expected a bcrypt hash"),
    ],
)
def test_invalid_or_unsupported_config_is_rejected(directory, write_web_config, config, message):
    result = run_stepscope("serve", "--dir", directory, ANY_PORT, write_web_config(**config))
    assert result.returncode == 1
    assert "web.yaml:1: " in result.stderr
    assert message in result.stderr
    assert "hunter2" not in result.stderr

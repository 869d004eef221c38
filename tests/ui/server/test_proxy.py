"""The manual's set-up for a team: its own nginx configuration, with TLS, a login and a sub-path."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from functools import partial
from http.client import HTTPSConnection
from types import SimpleNamespace

import pytest

from tests.support.dashboard import PATIENCE_SECONDS, ROOT, Visitor, free_port, serving
from tests.support.servers import table

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin:{sys.prefix}/bin")
# Browsers know without asking that this name is the machine's own.
HOST = "lab.localhost"
MANUAL = (ROOT / "docs/deployment.md").read_text().replace("lab.example.org", HOST)
LOGIN = {"username": "ada", "password": "out-of-bag"}

pytestmark = pytest.mark.skipif(not NGINX and not os.environ.get("CI"), reason="needs nginx")


def configure(folder, port, upstream):
    site = re.search(r"```nginx\n(.*?)```", MANUAL, re.S)[1]
    own = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/nginx": folder,
        "127.0.0.1:8501": upstream,
    }
    for theirs, ours in own.items():
        assert theirs in site
        site = site.replace(theirs, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors warn;"
        f"events {{}} http {{ access_log {folder}/access; {spools} {site} }}"
    )
    (folder / "lab.htpasswd").write_text("{username}:{{PLAIN}}{password}".format(**LOGIN))
    certify = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -keyout lab.key -out lab.crt"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)


@pytest.fixture
def proxy(tmp_path):
    """nginx's port."""
    settings, port = dict(re.findall(r"--env (\w+)=(\S+)", MANUAL)), free_port()
    with serving(environment=settings, base=settings["STREAMLIT_SERVER_BASE_URL_PATH"]) as server:
        configure(tmp_path, port, server.url.split("/")[2])
        nginx = subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (tmp_path / "pid").exists():
                assert nginx.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield port
        finally:
            nginx.kill()
            nginx.wait()
        assert "Traceback" not in server.log()


def status_without_login(port, path, folder):
    trust = ssl.create_default_context(cafile=folder / "lab.crt")
    trust.check_hostname = False
    connection = HTTPSConnection("127.0.0.1", port, context=trust)
    connection.request("GET", path, headers={"Host": HOST})
    with connection.getresponse() as answer:
        return answer.status


def test_charts_uploads_and_downloads_work_behind_the_login(browser, proxy, tmp_path):
    for path in ("/bagging/", "/bagging/_stcore/stream"):
        assert status_without_login(proxy, path, tmp_path) == 401
    logged_in = partial(browser.new_context, http_credentials=LOGIN, ignore_https_errors=True)
    visitor = Visitor(SimpleNamespace(new_context=logged_in), f"https://{HOST}:{proxy}/bagging")
    with visitor.context:
        assert visitor.open("bags?members=5").page.locator(".js-plotly-plot").count()
        assert visitor.go_to("Playground").traces("ensemble")
        visitor.open("your-data?members=5")
        # Larger than nginx accepts by default.
        visitor.upload("private.csv", table(20_000, "confidential"))
        assert "8 columns and 20,000 rows" in visitor.page.get_by_test_id("stMain").inner_text()
        visitor.page.reload()
        assert "8 columns and 20,000 rows" in visitor.settle().page.inner_text("body")
        visitor.click("Save")
        with visitor.page.expect_download() as download:
            visitor.page.get_by_text("Download the report").click()
        assert b"confidential" in download.value.path().read_bytes()
        assert visitor.page.url.startswith(f"{visitor.url}/your-data?")
    assert all(url.startswith((visitor.url, "data:", "blob:")) for url in visitor.requests)
    assert "temporary file" not in (tmp_path / "errors").read_text()
    assert not re.search("confidential|private", (tmp_path / "access").read_text())

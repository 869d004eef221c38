"""Builds the Dockerfile with buildah, and checks the image that it gives. `make image` runs this.

It needs root, buildah and debootstrap, but no Docker and no registry of images: Debian with its own
Python 3.11 stands in for the base image.
"""

import json
import shutil
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from llvmlite.binding import get_host_cpu_features

from bagging_core import processor
from tests.support.client import Client
from tests.support.dashboard import ROOT, free_port, wait_until_healthy
from tests.support.servers import HEAVY_LINK, HEAVY_ROWS, table

RELEASE, PACKAGES = "bookworm", "python-is-python3,python3-venv,ca-certificates"
USER = 10001
CHROOT = "--isolation=chroot"


def run(*command):
    return subprocess.check_output(command, text=True).strip()


def build(buildah, base):
    run("debootstrap", "--variant=minbase", f"--include={PACKAGES}", RELEASE, base)
    # Behind a proxy, pip must trust what this machine trusts.
    shutil.copy(ssl.get_default_verify_paths().cafile, base / "etc/ssl/certs/ca-certificates.crt")
    empty = run(*buildah, "from", "scratch")
    run(*buildah, "copy", empty, base, "/")
    run(*buildah, "config", "--env=PATH=/usr/bin:/bin", empty)
    run(*buildah, "commit", "--rm", empty, "base")
    # Only Docker's format keeps the health check.
    flags = [CHROOT, "--format=docker", "--from=localhost/base", "--pull-never", "--tag=lab"]
    subprocess.run([*buildah, "build", *flags, ROOT], check=True)


def check(buildah, log):
    config = json.loads(run(*buildah, "inspect", "--type=image", "lab"))["Docker"]["config"]
    port, container = free_port(), run(*buildah, "from", "--pull-never", "localhost/lab")
    inside = [
        *(*buildah, "run", CHROOT, "--env=NUMBA_DEBUG_CACHE=1"),
        "--env=STREAMLIT_SERVER_ADDRESS=127.0.0.1",
        f"--env=STREAMLIT_SERVER_PORT={port}",
        "--env=STREAMLIT_SERVER_BASE_URL_PATH=bagging",
        *(container, "--"),
    ]
    health_check = [*inside, *config["Healthcheck"]["Test"][1:]]
    assert subprocess.run(health_check, capture_output=True).returncode != 0
    with log.open("w") as output:
        runner = psutil.Popen([*inside, *config["Entrypoint"]], stdout=output, stderr=output)
    runner.url, runner.log = f"http://127.0.0.1:{port}/bagging", log.read_text
    try:
        wait_until_healthy(runner)
        run(*health_check)
        (server,) = (x for x in runner.children(recursive=True) if x.name() == "bagging-lab")
        assert server.uids() == (USER, USER, USER)
        level = server.environ()["NUMBA_CPU_NAME"]
        assert level == processor.levels(get_host_cpu_features())[-1]
        with Client(runner.url) as client:
            assert client.open().settle().texts("finding")
        with Client(runner.url) as client:
            client.open("your-data", HEAVY_LINK).settle().upload("big.csv", table(HEAVY_ROWS))
            client.wait_until(lambda: client.progress)
            start = time.monotonic()
            server.terminate()
            assert runner.wait(10) == 0
            seconds = time.monotonic() - start
    finally:
        for process in [*runner.children(recursive=True), runner] if runner.is_running() else ():
            process.kill()
    printed = log.read_text()
    assert "data loaded" in printed, printed
    assert "data saved" not in printed and "Traceback" not in printed, printed
    print(f"The image serves as user {USER}, is healthy, and compiles nothing on {level}.")
    print(f"SIGTERM stopped it in the middle of a job after {seconds:.2f} s.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        storage = ["--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run"]
        build(["buildah", *storage], folder / "base")
        check(["buildah", *storage], folder / "log")

"""Follows the Dockerfile without Docker, in a folder that stands for the image's root.

Run it as `python -m tests.support.replay [PYTHON]`. Started as root, it does every step as
the image's user, who must be able to run PYTHON.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from string import Template

from llvmlite.binding import get_host_cpu_features

from bagging_core import processor
from tests.support.client import Client
from tests.support.dashboard import PATIENCE_SECONDS, ROOT, free_port
from tests.support.servers import HEAVY_LINK, HEAVY_ROWS, table


def instructions():
    text = re.sub(r"^#.*\n|\\\n", "", (ROOT / "Dockerfile").read_text(), flags=re.M)
    return [line.split(maxsplit=1) for line in text.splitlines() if line]


def copy_context(folder):
    """What .dockerignore lets through. It is a list of what is allowed."""
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    ignore = shutil.ignore_patterns(*(rule[3:] for rule in rules if rule.startswith("**/")))
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=ignore)
        else:
            shutil.copy(ROOT / name, folder / name)


class Image:
    def __init__(self, root, python):
        self.root, self.python, self.folder = root, python, root
        self.steps = [
            (verb, re.sub(r"""(?<=[ ="])(?=/(opt|tmp)\b)""", str(root), f" {rest}").strip())
            for verb, rest in instructions()
        ]
        self.last = dict(self.steps)
        user, group = map(int, self.last["USER"].split(":"))
        assert user != 0
        self.account = {"user": user, "group": group, "extra_groups": []} if not os.getuid() else {}
        self.environment = {"PATH": f"{root}/bin:/usr/bin:/bin", "TMPDIR": f"{root}/tmp"}

    def build(self):
        for name in ("bin", "tmp"):
            (self.root / name).mkdir()
        (self.root / "bin/python").symlink_to(self.python)
        copy_context(self.root / "context")
        for verb, rest in self.steps:
            print(verb, " ".join(rest.split()), flush=True)
            if verb not in ("USER", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT"):
                getattr(self, f"_{verb.lower()}")(rest)
        shutil.rmtree(self.root / "context")
        subprocess.run(["chmod", "-R", "a-w", self.root], check=True)
        (self.root / "tmp").chmod(0o700)

    def start(self, command, environment, **options):
        environment = {**self.environment, **environment}
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, **self.account, **options
        )

    def _from(self, rest):
        version = subprocess.check_output([self.python, "--version"], text=True)
        assert version.startswith(f"Python {re.search(r':([0-9.]+)', rest)[1]}."), version

    def _env(self, rest):
        for name, value in (pair.split("=", 1) for pair in shlex.split(rest)):
            self.environment[name] = Template(value).substitute(self.environment)

    def _workdir(self, rest):
        self.folder = Path(rest)
        self.folder.mkdir(parents=True)

    def _copy(self, rest):
        source, target = rest.split()
        copy = shutil.copytree if source == "." else shutil.copy
        copy(self.root / "context" / source, self.folder / target)

    def _run(self, rest):
        if self.account:
            subprocess.run(["chown", "-hR", self.last["USER"], self.root], check=True)
        pip = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
        pip["PIP_QUIET"] = "1"
        assert self.start(["sh", "-c", rest], pip).wait() == 0


def check(image):
    port, log = free_port(), image.root / "tmp/log"
    settings = {
        "STREAMLIT_SERVER_ADDRESS": "127.0.0.1",
        "STREAMLIT_SERVER_PORT": str(port),
        "STREAMLIT_SERVER_BASE_URL_PATH": "bagging",
        "NUMBA_DEBUG_CACHE": "1",
    }

    def is_healthy():
        command = json.loads(image.last["HEALTHCHECK"].partition("CMD")[2])
        return image.start(command, settings, stderr=subprocess.DEVNULL).wait() == 0

    assert not is_healthy()
    with log.open("w") as output:
        entry = json.loads(image.last["ENTRYPOINT"])
        server = image.start(entry, settings, stdout=output, stderr=output)
    try:
        start = time.monotonic()
        while not is_healthy():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < start + PATIENCE_SECONDS
            time.sleep(0.3)
        environment = Path(f"/proc/{server.pid}/environ").read_text()
        print(f"Healthy after {time.monotonic() - start:.1f} s")
        with Client(f"http://127.0.0.1:{port}/bagging") as client:
            assert client.open().settle().texts("finding")
            print(f"First page after {time.monotonic() - start:.1f} s")
        with Client(f"http://127.0.0.1:{port}/bagging") as client:
            client.open("your-data", HEAVY_LINK).settle().upload("big.csv", table(HEAVY_ROWS))
            client.wait_until(lambda: client.progress)
            start = time.monotonic()
            server.send_signal(signal.SIGTERM)
            assert server.wait(10) == 0
            print(f"Stopped in the middle of a job after {time.monotonic() - start:.2f} s")
    finally:
        server.kill()
    printed = log.read_text()
    assert "data loaded" in printed, printed
    assert "data saved" not in printed and "Traceback" not in printed, printed
    level = re.search(r"NUMBA_CPU_NAME=([\w-]+)", environment)[1]
    assert level == processor.levels(get_host_cpu_features())[-1]
    print(f"Nothing was compiled. The kernels are those for {level}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        image = Image(Path(folder), sys.argv[1] if sys.argv[1:] else Path(sys.executable).resolve())
        image.build()
        check(image)

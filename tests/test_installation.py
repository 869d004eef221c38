"""The wheel, built from the files that the image gets and run far from the checkout."""

import re
import shutil
import sysconfig
import venv

import pytest
import requests

from bagging_core import limits
from tests.support.client import Client
from tests.support.dashboard import ROOT, serving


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


@pytest.fixture
def installed(python, tmp_path):
    """The command, in an environment that borrows this one's libraries but not its checkout."""
    copy_context(tmp_path / "source")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, tmp_path / "source")
    shutil.rmtree(tmp_path / "source")
    venv.create(tmp_path / "env", symlinks=True)
    install = ["-m", "uv", "pip", "install", "--no-deps", "--offline", "--no-cache"]
    wheels = tmp_path.glob("*.whl")
    python(*install, "--python", tmp_path / "env/bin/python", *wheels)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # Kernels that the checkout has compiled already.
    for cached in ROOT.glob("bagging_core/**/*.nb[ic]"):
        (packages / cached.relative_to(ROOT)).parent.mkdir(exist_ok=True)
        shutil.copy(cached, packages / cached.relative_to(ROOT))
    return tmp_path / "env/bin/bagging-lab"


def test_the_installed_command_serves_a_page_with_the_safe_settings(installed, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with (
        serving([installed], elsewhere, {"PYTHONPATH": ""}) as server,
        Client(server.url) as client,
    ):
        assert client.open("bags").settle().texts("finding")
        assert not client.config.gather_usage_stats
        assert client.config.toolbar_mode == client.config.VIEWER
        assert requests.get(server.url, headers={"Host": "rebound.invalid"}).status_code == 403
        assert f"URL: {server.url}" in server.log()
    assert not list(elsewhere.iterdir())


def test_the_manual_gives_every_limit_with_its_default():
    manual = (ROOT / "docs/deployment.md").read_text()
    defined = [one for one in vars(limits).values() if isinstance(one, limits.Limit)]
    assert dict(re.findall(r"`(BAGGING_LAB_\w+)` \| (.+?) \|", manual)) == {
        one.variable: str(one.default or "The container's limit") for one in defined
    }


def test_no_advice_installs_the_project_by_its_name():
    """It is in no index, so the name would fetch somebody else's package."""
    files = [*ROOT.glob("bagging_core/**/*.py"), *ROOT.glob("docs/*.md"), *ROOT.glob("*.md")]
    advice = re.compile(r"install [\"']?bagging.lab")
    assert [file for file in files if advice.search(file.read_text(encoding="utf-8"))] == []

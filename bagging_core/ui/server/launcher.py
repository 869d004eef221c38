"""Serves the dashboard from an installed package or from a checkout."""

from pathlib import Path

from bagging_core import limits
from bagging_core.ui.server import internals

_PACKAGE = Path(__file__).parents[2]


def serve(flags: list[str]) -> None:
    """Run `streamlit run app.py` with these flags. Streamlit finds its settings beside the file."""
    # A mistyped limit is refused here, not in front of a visitor.
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            limit.check(0, "")
    bundled = _PACKAGE / "dashboard"
    home = bundled if bundled.is_dir() else _PACKAGE.parent
    internals.command_line(["run", str(home / "app.py"), *flags], prog_name="bagging-lab")

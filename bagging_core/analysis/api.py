"""The verdict as Python users get it."""

import re
import warnings
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Self

import pandas as pd

from bagging_core.analysis.decisions import Stakes
from bagging_core.analysis.report import report, summary
from bagging_core.analysis.result import Verdict
from bagging_core.engine.jobs import Progress, silent
from bagging_core.exports.saving import saving
from bagging_core.predictor.reasons import check_count
from bagging_core.predictor.saved.privacy import rows_warning
from bagging_core.predictor.threshold import check_class
from bagging_core.stored import from_plain
from bagging_core.tables.files.reading import Source


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Verdict):
    """What `analyze` returns. In a notebook it shows itself with its figures."""

    def write_report(self, path: str | Path, *, rows: bool = False) -> None:
        """One HTML file that opens offline. It shows single rows only with `rows`."""
        content = report(self, rows)
        with saving(path) as stream:
            stream.write(content)

    def save_model(self, path: str | Path) -> None:
        """A file for `load_model`, `bagging-lab predict` and the page.

        It holds no training row, unless the learner needs them, and then a warning says so.
        """
        content = self.model_file()
        with saving(path) as stream:
            stream.write(content)
        if warning := rows_warning(self.predictor()):
            warnings.warn(warning, stacklevel=2)

    def explain(self, source: Source, progress: Progress = silent, **reading: Any) -> pd.DataFrame:
        """For each row, "baseline" and each used column's contribution to its prediction."""
        return self.predictor().explain(source, progress, **reading)

    def decide(
        self,
        *,
        hit: float = 0,
        false_alarm: float = 0,
        miss: float = 0,
        budget: int | None = None,
        positive: object = None,
    ) -> Self:
        """The same analysis, whose predictions also pick rows of the class `positive`.

        Give what a hit is worth and what a false alarm and a miss cost, or a budget of rows.
        """
        amounts = {"hit": hit, "false_alarm": false_alarm, "miss": miss, "budget": budget}
        return self.with_stakes(
            from_plain(Stakes, {"class": self._class(positive), **amounts}, "stakes")
        )

    def ranked(
        self, source: Source | None = None, positive: object = None, *, reasons: int = 0
    ) -> pd.DataFrame:
        """New rows with their predictions, or the table's own, with the likeliest first."""
        label = self._class(positive)
        position = (self.classes or ()).index(label)
        if source is None:
            check_count(reasons)
            ranked = self.held_out_rows().ranked(position)
            ranked = (
                ranked.with_reasons(self.ranked_reasons(position, reasons)) if reasons else ranked
            )
            ranked.frame.attrs["notes"] = ranked.sentences
            return ranked.frame
        predicted = self.predict(source, reasons=reasons)
        ours = re.compile(f"probability_{re.escape(label)}(_new)*")
        column = [name for name in predicted if ours.fullmatch(str(name))][-1]
        return predicted.sort_values(column, ascending=False, kind="stable")

    def _class(self, label: object) -> str:
        """The name of the class that is given by its name or its value; by default, the rarest."""
        names = dict(zip(self.labels or (), self.classes or (), strict=True))
        name = names.get(label, str(label))  # type: ignore[call-overload]
        name = self.classes[self.positive] if label is None and self.classes else name
        check_class(name, self.data.target, self.data.classes)
        return name

    def _repr_html_(self) -> str:
        # In a frame, so that neither its style nor its script reaches the notebook.
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{escape(summary(self))}" title="The verdict" '
            'style="width: 100%; height: 760px; border: 0"></iframe>'
        )

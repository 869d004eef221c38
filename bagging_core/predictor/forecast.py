"""The next steps of every series, from a model that reads only the time and the series."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.errors import InputError
from bagging_core.evaluation.residuals import LEVEL, Widths, level_name
from bagging_core.models.protocol import Predictive
from bagging_core.models.series.grid import NO_KEY, STEPS, Grid
from bagging_core.predictor.period import Period
from bagging_core.tables.columns.labels import HIDDEN
from bagging_core.tables.columns.time_parts import as_timestamps, take_apart
from bagging_core.tables.files.reading import read_table
from bagging_core.tables.schema import Input, Schema
from bagging_core.tables.table import Table, with_free_names
from bagging_core.wording import amount, counted, listed, quoted

# A forecast reaches at most this share of the history ahead, and has at most so many rows.
LONGEST_SHARE, MAX_ROWS = 0.5, 2_000_000


@dataclass(frozen=True, eq=False)
class Forecast:
    moments: Floats
    # Positions among the grid's series.
    series: Ints
    # Moments × series.
    predicted: Floats
    low: Floats
    high: Floats
    # The time's columns for each moment, and the keys for each series.
    times: dict[str, Array]
    keys: dict[str, Array]
    level: float
    # How far such forecasts missed, and then what else there is to say.
    notes: tuple[str, ...]

    @cached_property
    def frame(self) -> pd.DataFrame:
        own = {name: np.repeat(x, len(self.series)) for name, x in self.times.items()}
        own |= {name: np.tile(x, len(self.moments)) for name, x in self.keys.items()}
        level = level_name(self.level)
        ours = {
            "prediction": self.predicted,
            f"lower_{level}": self.low,
            f"upper_{level}": self.high,
        }
        frame = pd.DataFrame(own | with_free_names({k: x.ravel() for k, x in ours.items()}, own))
        frame.attrs["notes"] = list(self.notes)
        return frame

    def as_table(self, like: Table | None = None) -> tuple[Table, pd.DataFrame]:
        """The time and the keys, to be written as `like` was; and the columns to add to them."""
        table = read_table(self.frame.iloc[:, :-3])
        if like:
            table = replace(table, dialect=like.dialect, decimal=like.decimal)
        return table, self.frame.iloc[:, -3:]


@dataclass(frozen=True, eq=False)
class Forecaster:
    # As positions in the schema's matrix. The grid counts among these.
    features: tuple[int, ...]
    model: Predictive
    widths: Widths
    period: Period
    grid: Grid
    # The series that have not ended.
    is_current: Bools
    # For the steps of a week, from the latest: whether there are ever rows, as on working days.
    is_open: Bools
    # In words; and for the model and then each of these, the mean miss up to each step ahead.
    guesses: tuple[str, ...]
    misses: Floats

    @property
    def longest(self) -> int:
        steps = int(LONGEST_SHARE * self.grid.n_steps * self.is_open.mean())
        return max(1, min(steps, MAX_ROWS // int(self.is_current.sum())))

    def steps_ahead(self, horizon: int) -> Ints:
        weekly = np.flatnonzero(np.roll(self.is_open, -1)) + 1
        weeks, places = np.divmod(np.arange(horizon), len(weekly))
        return weeks * len(self.is_open) + weekly[places]

    def moments(self, time: Input, horizon: int) -> Floats:
        grid, ahead = self.grid, self.steps_ahead(horizon)
        return _moments(grid, ahead) if time.kind == "date" else grid.end + grid.step * ahead

    def forecast(self, schema: Schema, horizon: int, level: float = LEVEL) -> Forecast:
        check_horizon(horizon)
        entry, grid = schema.places[self.period.column][0], self.grid
        if horizon > self.longest:
            raise InputError(
                f"The table is too short for a forecast of {span(horizon, grid, entry)}. Its "
                f"{span(round(grid.n_steps * self.is_open.mean()), grid, entry)} allow one of up "
                f"to {self.longest:,}."
                if (self.longest + 1) * self.is_current.sum() <= MAX_ROWS
                else f"A forecast has at most {MAX_ROWS:,} rows: {self.longest:,} for each series."
            )
        ahead, series = self.steps_ahead(horizon), np.flatnonzero(self.is_current)
        moments = self.moments(entry, horizon)
        with np.errstate(all="ignore"):
            predicted = self.model.outputs(self._matrix(schema, moments, series))[:, 0]
        if not np.isfinite(predicted).all():
            raise InputError("The forecast overflows.")
        stretch = np.repeat(self.period.stretch(moments), len(series))
        added = (stretch - 1) * self.widths.at(predicted, level)
        values = predicted, *self.widths.interval(predicted, level, added)
        middle, low, high = (x.reshape(horizon, -1) for x in values)
        times, keys = schema.time_cells(entry.name, moments), self.keys(schema, series)
        if entry.kind != "date":
            times = {entry.name: _whole_if_possible(moments)}
        notes = (self.judgement(schema, horizon), *self._notes(schema, ahead[-1], level))
        return Forecast(moments, series, middle, low, high, times, keys, level, notes)

    def keys(self, schema: Schema, series: Ints) -> dict[str, Array]:
        """By column. A label that a model file holds only as a hash is given by its number."""
        found = {}
        for place, codes in zip(self.grid.key_features, self.grid.keys[series].T, strict=True):
            feature, is_known = schema.features[self.features[place]], codes != NO_KEY
            if levels := schema.places[feature.column][0].levels:
                names = [f"#{k + 1}" if x == HIDDEN else x for k, x in enumerate(levels)]
                labels = np.array([*names, None], object)[np.where(is_known, codes, -1).astype(int)]
                if schema.places[feature.column][0].spelling.numbered and HIDDEN not in levels:
                    labels = pd.to_numeric(labels)
                found[feature.column] = labels
            else:
                found[feature.column] = _whole_if_possible(np.where(is_known, codes, np.nan))
        return found

    def judgement(self, schema: Schema, horizon: int) -> str:
        n_steps = min(self.steps_ahead(horizon)[-1], self.misses.shape[1])
        ours, *theirs = self.misses[:, n_steps - 1]
        tested = int(np.sum(self.steps_ahead(horizon) <= n_steps))
        best, entry = int(np.argmin(theirs)), schema.places[self.period.column][0]
        scale = abs(ours - theirs[best]) * 10
        return (
            f"Up to {span(tested, self.grid, entry)} ahead, past forecasts missed "
            f"{quoted(schema.target.name)} by {amount(ours, scale)} on average. Repeating "
            f"{self.guesses[best]} missed by {amount(theirs[best], scale)}."
        )

    def _notes(self, schema: Schema, last_step: int, level: float) -> list[str]:
        read, notes = {schema.features[place].column for place in self.features}, []
        if unknown := [x.name for x in schema.inputs if x.name not in read and not x.optional]:
            notes.append(
                f"The forecast does without {listed(unknown, 8)}, whose future is unknown. If you "
                "know it, predict a file of later rows instead."
            )
        if n_ended := int(np.sum(~self.is_current)):
            notes.append(
                f"{n_ended:,} of the {len(self.is_current):,} series "
                f"{'has' if n_ended == 1 else 'have'} no recent rows, and no forecast."
            )
        if last_step > self.misses.shape[1]:
            notes.append("Its later part lies further ahead than any test could look.")
        if any(HIDDEN in (schema.places[name][0].levels or ()) for name in read):
            notes.append(
                "The model file holds some series' names only as hashes, so those are numbered. "
                "Give it a table that has the names to see them."
            )
        return [*notes, self.widths.sentence(level)]

    def _matrix(self, schema: Schema, moments: Floats, series: Ints) -> Floats:
        entry = schema.places[self.period.column][0]
        cells = {entry.name: entry.expand(moments)}
        for part in entry.joined:
            if part.column != entry.name:
                cells[part.column] = [_part_values(schema.places[part.column][0], entry, moments)]
        X = np.empty((len(moments), len(series), len(self.features)))
        for own, place in enumerate(self.features):
            if (name := schema.features[place].column) in cells:
                X[:, :, own] = cells[name][place - schema.places[name][1]][:, None]
        keys = self.grid.keys[series]
        X[:, :, self.grid.key_features] = np.where(keys == NO_KEY, np.nan, keys)
        return X.reshape(-1, len(self.features))


def check_horizon(horizon: object) -> None:
    if isinstance(horizon, bool) or not isinstance(horizon, Integral) or horizon < 1:
        raise InputError(
            "The horizon must be a whole number of steps from 1 up, such as 28, not "
            f"{horizon!r:.60}."
        )


def time_columns(time: Input) -> tuple[str, ...]:
    return time.name, *(part.column for part in time.joined)


def step_name(grid: Grid, time: Input) -> str:
    units = (name for name, days in STEPS.items() if np.isclose(grid.step, days))
    return next(units, "step") if time.kind == "date" else "step"


def span(n_steps: int, grid: Grid, time: Input) -> str:
    """Such as "28 days"."""
    return counted(n_steps, step_name(grid, time))


def _moments(grid: Grid, ahead: Ints) -> Floats:
    """Months keep their day, or stay at their end."""
    months = grid.step / STEPS["month"]
    if not np.isclose(months, max(1, round(months))):
        return np.rint((grid.end + grid.step * ahead) * 86_400) / 86_400
    last = as_timestamps(np.array([grid.end]))[0]
    starts = np.datetime64(last, "M") + round(months) * ahead
    firsts, nexts = ((starts + k).astype("M8[D]").view("int64") for k in (0, 1))
    days = nexts - 1 if last.is_month_end else np.minimum(firsts + last.day, nexts) - 1
    return days + grid.end % 1


def _part_values(column: Input, time: Input, moments: Floats) -> Floats:
    """What the matrix has for a column that holds a part of the time."""
    part = next(x for x in time.joined if x.column == column.name)
    if part.unit == "clock" or column.kind == "time of day":
        return np.rint(moments % 1 * 86_400) / (1 if part.unit == "clock" else 3_600)
    numbers = take_apart(moments, part)
    if not part.numbers:
        return numbers + 0.0
    return np.array([part.numbers.index(x) if x in part.numbers else np.nan for x in numbers])


def _whole_if_possible(values: Floats) -> Array:
    is_whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if is_whole else values

"""What each effort of the mix costs and gains, on the tables of the section `accuracy`."""

from functools import partial

from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from bagging_core.models.mix.effort import EFFORTS
from benchmarks import accuracy, harness

THOROUGH_LOSS = 0.98


def run(options: harness.Options) -> None:
    if not (options.files and any(options.files.glob("*.train.csv"))):
        print("Skipped: give --files a folder with NAME.train.csv and NAME.test.csv.")
        harness.said.clear()
        return
    with threadpool_limits(1):
        found = accuracy.measure(
            options.files, {x: partial(accuracy.ours, effort=x) for x in EFFORTS}
        )
    columns = ("Effort", "Loss", "Best table", "Worst table", "Processor time")
    harness.heading("Geometric means, relative to normal", columns)
    for effort in EFFORTS:
        losses, times = (found[x][effort] / found[x]["normal"] for x in ("loss", "cpu_s"))
        cells = [f"{x:.3f}" for x in (gmean(losses), losses.min(), losses.max(), gmean(times))]
        cells[0] += " **missed**" if effort == "thorough" and gmean(losses) > THOROUGH_LOSS else ""
        harness.row(effort, *cells)

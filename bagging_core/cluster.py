"""Members fitted on a Dask cluster, which is an optional extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from operator import call
from typing import Any

from bagging_core.errors import InputError

CONNECT_SECONDS = 3
# The wait for a first worker, and for one to come back when a fit is already under way.
WORKER_SECONDS, RESTART_SECONDS = 10, 120
# How often the data is sent, if every worker that held it keeps dying.
ATTEMPTS = 3

# Not joblib's backend, through which every encoder and search for neighbours would go there too.
current_client: ContextVar[Any] = ContextVar("current_client", default=None)


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this block, ensembles fit their members on the workers of a Dask scheduler."""
    if find_spec("distributed") is None:
        raise InputError('A cluster needs Dask: pip install "dask[distributed]".')
    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        # Given no address at all, Dask would start a cluster of its own.
        get_address_host_port(address)
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{address!r} is not a scheduler's address, which looks like tcp://HOST:8786."
        ) from error
    before = current_client.set(client)
    try:
        yield
    finally:
        current_client.reset(before)
        client.close()


def run_on_workers(
    client: Any,
    work: Callable[[Any], Any],
    batches: Sequence[Any],
    progress: Callable[[float], None],
) -> list[Any]:
    """`work` on every batch, in order. It goes to each worker once, with the data that it holds.

    joblib's own Dask backend would pickle `work` again for each batch.
    """
    from distributed import KilledWorker, as_completed

    results: dict[int, Any] = {}
    for attempt in range(ATTEMPTS):
        _await_a_worker(client, RESTART_SECONDS if attempt else WORKER_SECONDS)
        [shared] = client.scatter([work], broadcast=True, hash=False)
        missing = [place for place in range(len(batches)) if place not in results]
        places = {client.submit(call, shared, batches[p], pure=False): p for p in missing}
        try:
            # Dask itself repeats a dead worker's batches, as long as another still has the data.
            for future, outcome in as_completed(
                places, client.loop, with_results=True, raise_errors=False
            ):
                if future.cancelled():
                    break
                results[places[future]] = future.result() if future.status == "error" else outcome
                progress(len(results) / len(batches))
        except KilledWorker:
            break
        finally:
            client.cancel([shared, *places])
        if len(results) == len(batches):
            return [results[place] for place in range(len(batches))]
    raise InputError("The cluster's workers keep dying during the fit. They may lack memory.")


def _await_a_worker(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError as error:
        raise InputError("The Dask scheduler has no workers.") from error

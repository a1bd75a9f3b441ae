"""Runs a job's points on Dask."""

import contextlib
import itertools
import logging
import os
import queue
import uuid
from collections.abc import Generator, Iterator

from distributed import Client, Future, KilledWorker, LocalCluster, Worker, WorkerPlugin, get_worker

from lacuna.errors import Error
from lacuna.sweeps.grid import Point
from lacuna.sweeps.job import Evaluator, Job, Row

#: The most points that the scheduler knows of at once.
WINDOW = 4096
#: How often the caller gets a turn while nothing finishes.
TICK_SECONDS = 0.2


class JobPlugin(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins later.

    Scattered data would be lost with the workers that held it.
    """

    def __init__(self, job: Job) -> None:
        self.job = job

    def setup(self, worker: Worker) -> None:
        self.evaluator = Evaluator(self.job, worker.local_directory)

    def teardown(self, worker: Worker) -> None:
        if hasattr(self, "evaluator"):
            self.evaluator.close()


def evaluate(point: list[int | float | bool | str], plugin: str) -> Row:
    installed = get_worker().plugins[plugin]
    assert isinstance(installed, JobPlugin)
    return installed.evaluator.evaluate(tuple(point))


@contextlib.contextmanager
def connected(cluster: Client | str | None, workers: int | None) -> Iterator[Client]:
    """The caller's client stays open, and any other is closed at the end."""
    if isinstance(cluster, Client):
        yield cluster
        return
    with contextlib.ExitStack() as stack:
        address = cluster or stack.enter_context(_local_cluster(workers)).scheduler_address
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"cannot reach the Dask scheduler at '{address}': {error}") from None
        yield stack.enter_context(client)


def _local_cluster(workers: int | None) -> LocalCluster:
    # Runs release the GIL, so threads serve as well as processes, start at once, and ask no
    # `if __name__` of the user's script. Dask opens its status ports even without a dashboard.
    return LocalCluster(
        n_workers=1,
        threads_per_worker=workers or len(os.sched_getaffinity(0)),
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,
        silence_logs=logging.ERROR,
    )


def _take_finished(finished: queue.SimpleQueue[Future[Row]]) -> list[Future[Row]]:
    try:
        first = finished.get(timeout=TICK_SECONDS)
    except queue.Empty:
        return []
    return [first, *(finished.get() for _ in range(finished.qsize()))]


def _row_of_failed(future: Future[Row]) -> Row:
    try:
        return future.result()
    except KilledWorker:
        return {"error": "each worker that ran this point died, perhaps for lack of memory"}
    except MemoryError:
        return {"error": "out of memory"}
    except Exception as error:
        raise Error(f"the cluster failed: {error!r}") from error


def run_points(client: Client, job: Job, points: list[Point]) -> Generator[dict[Point, Row]]:
    """Yields the rows that have finished, at least every tick."""
    name = f"lacuna-{uuid.uuid4().hex}"
    try:
        client.register_plugin(JobPlugin(job), name=name)
    except ImportError as error:
        raise Error(f"the cluster lacks a package that the sweep needs: {error}") from error
    finished: queue.SimpleQueue[Future[Row]] = queue.SimpleQueue()
    running: dict[Future[Row], Point] = {}
    waiting = enumerate(points)
    try:
        while True:
            if len(running) <= WINDOW // 2 and (
                batch := dict(itertools.islice(waiting, WINDOW // 2))
            ):
                # Dask starts tasks in the order of their keys.
                keys = [f"{name}-{number:07}" for number in batch]
                futures = client.map(
                    evaluate, [list(point) for point in batch.values()], key=keys, plugin=name
                )
                running.update(zip(futures, batch.values(), strict=True))
                for future in futures:
                    future.add_done_callback(finished.put)
            if not running:
                return
            done = _take_finished(finished)
            good = [future for future in done if future.status == "finished"]
            rows = dict(zip(good, client.gather(good), strict=True))
            yield {
                running.pop(future): rows.get(future) or _row_of_failed(future) for future in done
            }
    finally:
        # A scheduler that is gone has nothing left to clean up.
        if client.status == "running":
            client.cancel(list(running))
            client.unregister_worker_plugin(name)

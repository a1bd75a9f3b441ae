"""Runs a job's points on Dask."""

import collections
import contextlib
import functools
import itertools
import logging
import os
import queue
import time
import uuid
from collections.abc import Generator, Iterator
from typing import TypeAlias

from distributed import Client, Future, KilledWorker, LocalCluster, Worker, WorkerPlugin, get_worker

from lacuna.errors import Error
from lacuna.sweeps.grid import Point
from lacuna.sweeps.job import Evaluator, Job, Row, Stopped

Task: TypeAlias = Future[tuple[list[Row], float]]

#: A task costs Dask more than a small point costs Lacuna, so it gets points for about this long.
TASK_SECONDS = 0.25
TASKS_PER_THREAD = 3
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


def evaluate(plugin: str, points: list[Point]) -> tuple[list[Row], float]:
    """On a worker: the points' rows, and the seconds that they took."""
    installed = get_worker().plugins[plugin]
    assert isinstance(installed, JobPlugin)
    start = time.perf_counter()
    return [installed.evaluator.evaluate(point) for point in points], time.perf_counter() - start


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


class _Dispatcher:
    """Keeps the cluster supplied with tasks, whose size follows how long points have taken."""

    def __init__(self, client: Client, plugin: str, points: list[Point]) -> None:
        self._client = client
        self._plugin = plugin
        self._waiting = collections.deque(points)
        self._points_per_task = 1
        self._task_numbers = itertools.count()
        self._finished: queue.SimpleQueue[Task] = queue.SimpleQueue()
        self.running: dict[Task, list[Point]] = {}

    def top_up(self) -> None:
        if not self._waiting:
            return
        wanted = TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values()))
        while self._waiting and len(self.running) < wanted:
            # Tasks shrink towards the end, so that the threads finish together.
            size = min(self._points_per_task, 1 + len(self._waiting) // (2 * wanted))
            self._submit([self._waiting.popleft() for _ in range(size)])

    def collect(self) -> dict[Point, Row]:
        """Waits up to a tick for tasks to finish."""
        try:
            tasks = [self._finished.get(timeout=TICK_SECONDS)]
        except queue.Empty:
            return {}
        tasks += [self._finished.get() for _ in range(self._finished.qsize())]
        rows: dict[Point, Row] = {}
        for task in tasks:
            rows |= self._rows_of(task, self.running.pop(task))
        return rows

    def _submit(self, points: list[Point]) -> None:
        number = next(self._task_numbers)
        key = f"{self._plugin}-{number}"
        # Dask would look for tasks and keys within plain arguments.
        work = functools.partial(evaluate, self._plugin, points)
        task = self._client.submit(work, key=key, priority=-number)
        self.running[task] = points
        task.add_done_callback(self._finished.put)

    def _rows_of(self, task: Task, points: list[Point]) -> dict[Point, Row]:
        try:
            rows, seconds = task.result()
        except KilledWorker:
            if len(points) == 1:
                return {
                    points[0]: {"error": "each worker that ran it died, perhaps for lack of memory"}
                }
            for point in points:
                self._submit([point])
            return {}
        except Stopped:
            self._submit(points)
            return {}
        except Exception as error:
            raise Error(f"the cluster failed: {error!r}") from error
        fitting = int(len(points) * TASK_SECONDS / seconds)
        self._points_per_task = max(1, min(fitting, 4 * len(points)))
        return dict(zip(points, rows, strict=True))


def run_points(client: Client, job: Job, points: list[Point]) -> Generator[dict[Point, Row]]:
    """Yields the rows that have finished, at least every tick."""
    plugin = f"lacuna-{uuid.uuid4().hex}"
    dispatcher = _Dispatcher(client, plugin, points)
    try:
        client.register_plugin(JobPlugin(job), name=plugin)
        dispatcher.top_up()
        while dispatcher.running:
            yield dispatcher.collect()
            dispatcher.top_up()
    except ImportError as error:
        raise Error(f"the cluster lacks a package that the sweep needs: {error}") from error
    except OSError as error:
        raise Error(f"the cluster failed: {error}") from error
    finally:
        # The scheduler may be gone, or never have taken the plugin.
        with contextlib.suppress(OSError, ValueError):
            if client.status == "running":
                client.cancel(list(dispatcher.running))
                client.unregister_worker_plugin(plugin)

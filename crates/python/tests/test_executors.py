"""The same results on every executor."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import isotrope as iso


@pytest.fixture(scope="module")
def dask():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        LocalCluster(processes=True, scheduler_kwargs={"dashboard": False}, **options) as cluster,
        Client(cluster) as own,
    ):
        yield own


@pytest.fixture(params=["threads", *multiprocessing.get_all_start_methods()[:2], "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("dask")
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, multiprocessing.get_context(request.param)) as pool:
            yield pool


def test_a_seed_gives_the_commands_results_everywhere(executor, models, command, tmp_path):
    model = models / "textbook.xml.gz"
    printed = command("sample", model, "--seed", 5, "--optimum-fraction", 0.5, "-o", "flux.npy")
    for where in (None, executor):
        run = iso.sample(model, seed=5, optimum_fraction=0.5, executor=where)
        assert np.array_equal(run.points, np.load(tmp_path / "flux.npy")) and run.min_ess == printed["min_ess"]
    assert (
        iso.volume(model, seed=5, executor=executor).log_volume == command("volume", model, "--seed", 5)["log_volume"]
    )


def test_a_screen_keeps_going_past_a_lethal_knock_out(executor, textbook):
    wild = iso.from_cobra(textbook)
    mutants = {name: wild.with_bounds({name: 0}) for name in ("PGI", "GLCpts", "PFL")}
    runs = iso.batch(iso.sample, mutants, executor=executor, draws=50, seed=1)
    assert list(runs) == list(mutants) and isinstance(runs["GLCpts"], iso.EmptySetError)
    assert np.array_equal(runs["PFL"].points, iso.sample(mutants["PFL"], 50, seed=1).points)


def test_callables_travel_to_the_workers(dask):
    body = iso.MembershipOracle(lambda x: x @ x <= 1, [0, 0], 0.5, 2)
    assert np.array_equal(iso.sample(body, seed=1, executor=dask).points, iso.sample(body, seed=1).points)


class Killing(Executor):
    """Kills a worker of the cluster while errands are on their way, after both have set up."""

    def __init__(self, client):
        self.own, self.victim = client.get_executor(pure=False), min(client.run(os.getpid).values())
        self.submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        if self.submitted == 22:
            os.kill(self.victim, signal.SIGKILL)
        return self.own.submit(*arguments)


def test_a_run_outlives_a_worker(dask):
    options, killing = {"ess": 5000, "walk": "hit-and-run", "seed": 1}, Killing(dask)
    run = iso.sample("birkhoff:8", executor=killing, **options)
    assert killing.submitted > 22 and killing.victim not in dask.run(os.getpid, on_error="ignore").values()
    assert np.array_equal(run.points, iso.sample("birkhoff:8", **options).points)

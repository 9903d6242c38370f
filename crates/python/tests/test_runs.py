"""Results, failures, stops and checkpoints."""

import _thread
import pickle
import threading

import arviz as az
import numpy as np
import pandas as pd
import pytest

import isotrope as iso

SHARES = iso.Polytope(A_eq=[[1, 1, 1, 0]], b_eq=[1], lb=[0, 0, 0, 2], ub=2, names=["a", "b", "<c>", "two"])


def test_a_sample_shares_its_memory_and_agrees_with_arviz():
    run = iso.sample(SHARES, ess=500, seed=1)
    assert run.by_chain.shape == (8, len(run) // 8, 4) and run.fixed == {"two": 2}
    assert all(np.shares_memory(view, run.points) for view in (run.by_chain, run["a"], run.to_pandas().to_numpy()))
    data = run.to_arviz()
    assert np.allclose(az.ess(data).to_array(), run.ess_bulk[:3])
    # The two middle draws are equally far from the median, and rounding decides their ranks.
    assert np.allclose(az.rhat(data).to_array(), run.rhat[:3], rtol=0, atol=1 / len(run))
    assert np.allclose(run.summary()["mean"], run.points.mean(0))
    assert np.allclose(run.covariance()[0], np.cov(run.points.T))
    assert "converged" in repr(run) and "<c>" not in iso.inspect(SHARES)._repr_html_()
    assert iso.sample(SHARES, 100).by_chain.shape == (8, 12, 4)


def test_draws_are_written_and_judged_in_every_form(tmp_path):
    run = iso.sample(SHARES, ess=500, seed=1)
    run.write(tmp_path / "draws.parquet")
    table = pd.read_parquet(tmp_path / "draws.parquet")
    assert table.iloc[:, 2:].equals(run.to_pandas())
    for given in (tmp_path / "draws.parquet", table, run.by_chain):
        assert iso.diagnose(given).min_ess == pytest.approx(run.min_ess)
    assert iso.diagnose(run.points, chains=8).converged and not iso.diagnose(np.sort(run.points, 0)).converged


def test_prepared_bodies_and_results_survive_pickling(tmp_path, command):
    prepared, run = iso.prepare(SHARES), iso.sample(SHARES, seed=1)
    assert np.array_equal(iso.sample(pickle.loads(pickle.dumps(prepared)), seed=1).points, run.points)
    prepared.save(tmp_path / "shares.isotrope")
    command("sample", "shares.isotrope", "--seed", 1, "-o", "draws.npy")
    assert np.array_equal(np.load(tmp_path / "draws.npy"), run.points)
    for result in (run, iso.volume(prepared), iso.optimize(prepared, {"a": 1}), iso.inspect(prepared)):
        copy = pickle.loads(pickle.dumps(result))
        assert (repr(copy), copy.details) == (repr(result), result.details)


def test_each_failure_has_its_exception():
    empty, free = SHARES.with_bounds({"a": (3, 4)}), iso.Space(2)
    with pytest.raises(iso.EmptySetError) as caught:
        iso.sample(empty)
    assert "a >= 3" in pickle.loads(pickle.dumps(caught.value)).conflict
    with pytest.raises(iso.UnboundedError) as caught:
        iso.volume(free)
    assert caught.value.runaway == ["x0", "x1"]
    for body, status, error in ((empty, "infeasible", iso.EmptySetError), (free, "unbounded", iso.UnboundedError)):
        solution = iso.optimize(body, 1)
        assert solution.status == status
        with pytest.raises(error):
            _ = solution.objective
    with pytest.raises(iso.NotConvergedError) as caught:
        iso.sample(SHARES, 100, thin=1, step_size=1e-6, seed=1)
    assert len(caught.value.result) == 100 and not caught.value.result.converged
    with pytest.raises(iso.TimeLimitError):
        iso.sample(SHARES, time_limit=0)


@pytest.mark.parametrize("job", [iso.sample, iso.volume, lambda body: iso.optimize(body, 1)])
def test_the_exception_of_a_callable_comes_back_unchanged(job):
    error, calls = KeyError("mine"), iter(range(50))

    def contains(x):
        if next(calls, None) is None:
            raise error
        return x @ x <= 1

    with pytest.raises(KeyError) as caught:
        job(iso.MembershipOracle(contains, [0, 0], 0.5, 2))
    assert caught.value is error


def test_another_thread_can_interrupt_a_run_that_would_take_hours():
    sampling = threading.Event()
    threading.Thread(target=lambda: sampling.wait() and _thread.interrupt_main(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        iso.sample(SHARES, 10**6, thin=10**5, progress=lambda stage, share: share and sampling.set())
    assert caught.value.result.status == "interrupted" and len(caught.value.result) > 0


def test_a_checkpoint_is_resumed_and_extended(tmp_path):
    options = {"walk": "hit-and-run", "thin": 2000, "checkpoint": tmp_path / "run"}

    def stop(stage, share):
        if stage == "sampling":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        iso.sample(SHARES, 8000, seed=1, progress=stop, **options)
    whole = iso.sample(SHARES, 16_000, seed=1, **options | {"checkpoint": None})
    assert np.array_equal(iso.sample(SHARES, 16_000, **options).points, whole.points)

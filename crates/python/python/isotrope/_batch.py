"""One job on many bodies."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from ._jobs import as_body
from ._workers import as_executor
from .bodies import Body
from .errors import NoAnswerError

Key = TypeVar("Key")
Found = TypeVar("Found")


def _attempt(job: Callable[..., Found], body: Body, options: dict[str, Any]) -> Found | NoAnswerError:
    try:
        return job(body, **options)
    except NoAnswerError as error:
        return error


@overload
def batch(
    job: Callable[..., Found], bodies: Mapping[Key, Any], *, executor: Any = None, **options: Any
) -> dict[Key, Found | NoAnswerError]: ...
@overload
def batch(
    job: Callable[..., Found], bodies: Iterable[Any], *, executor: Any = None, **options: Any
) -> list[Found | NoAnswerError]: ...
def batch(job: Callable[..., Found], bodies: Any, *, executor: Any = None, **options: Any) -> Any:
    """Calls a `job` such as `sample` or `volume` on each body, as for a knock-out screen.

    A dictionary gives a dictionary, and anything else a list. A body with no answer, such as a lethal knock-out, gets
    its `NoAnswerError` in place of a result. On an `executor`, each body takes one thread unless `threads` says more.
    """
    each = map(as_body, bodies.values() if isinstance(bodies, Mapping) else bodies)
    if executor is None:
        results = [_attempt(job, body, options) for body in each]
    else:
        pool, options, futures = as_executor(executor), {"threads": 1, "progress": False} | options, []
        try:
            for body in each:
                futures.append(pool.submit(_attempt, job, body, options))
            results = [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
    return dict(zip(bodies, results, strict=True)) if isinstance(bodies, Mapping) else results

"""The exceptions of isotrope. Those of a user's own callables come back unchanged."""

from typing import Any


class IsotropeError(Exception):
    """The base of all of them."""


class InputError(IsotropeError, ValueError):
    """The input cannot be used."""


class FileError(InputError, OSError):
    """A file cannot be read or written, or its content cannot be used."""


class GuaranteeError(InputError):
    """An oracle has contradicted its guarantee, or has given NaN."""


class NoAnswerError(IsotropeError):
    """The input is valid, but the job has no answer to trust. `details` is the command's JSON object."""

    details: dict[str, Any]


class EmptySetError(NoAnswerError):
    """The set has no point."""

    @property
    def conflict(self) -> list[str]:
        """Constraints that cannot all hold."""
        return list(self.details.get("conflict", ()))


class UnboundedError(NoAnswerError):
    """The mass or the objective has no limit."""

    @property
    def runaway(self) -> list[str]:
        """The variables that can grow without limit, where the job was not to optimize."""
        return list(self.details.get("runaway", ()))


class NotConvergedError(NoAnswerError):
    """The run has stopped short. `result` is what it had by then, or None."""

    result: Any = None


class TimeLimitError(NotConvergedError, TimeoutError):
    """The run has reached its time limit."""

"""A progress bar on standard error, for jobs that take more than a moment."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Observer: TypeAlias = Callable[[str, float | None], object]

WIDTH = 30
QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.2


class Bar:
    """One line that is drawn over and over."""

    def __init__(self) -> None:
        self.began = self.stage_began = time.monotonic()
        self.due = self.began + QUIET_SECONDS
        self.stage = self.line = ""

    def __call__(self, stage: str, fraction: float | None) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.stage_began = stage, now
        if now >= self.due:
            self.due = now + REDRAW_SECONDS
            line = f"{now - self.began:4.0f} s {stage}"
            if fraction:
                left = (now - self.stage_began) * (1 - fraction) / fraction
                line += f" [{'#' * round(WIDTH * fraction):{WIDTH}}] {fraction:4.0%}, about {left:.0f} s left"
            self.draw(line)

    def draw(self, line: str) -> None:
        if line or self.line:
            print(line.ljust(len(self.line)), end="\r", file=sys.stderr, flush=True)
        self.line = line


@contextmanager
def observer(progress: bool | Observer | None) -> Iterator[Observer | None]:
    """By default there is a bar on a terminal and in a notebook."""
    if progress is None:
        progress = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    bar = Bar()
    try:
        yield progress if callable(progress) else bar if progress else None
    finally:
        bar.draw("")

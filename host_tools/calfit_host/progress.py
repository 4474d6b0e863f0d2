"""A progress bar on standard error, shown only on a terminal and only for slow work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Progress = Callable[[int, int], None]  # done, total

_QUIET_S = 0.3


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    shown_from = time.monotonic() + _QUIET_S
    update: Progress | None = None
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            nonlocal update
            if update is None and time.monotonic() >= shown_from and sys.stderr.isatty():
                update = _start(title, stack)
            if update:
                update(done, total)

        yield report


def _start(title: str, stack: ExitStack) -> Progress:
    from rich import console, progress

    display = progress.Progress(console=console.Console(stderr=True), transient=True)
    task = stack.enter_context(display).add_task(title)
    return lambda done, total: display.update(task, completed=done, total=total)

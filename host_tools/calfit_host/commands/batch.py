"""Doing one job on several boards at once."""

import sys
import threading
from collections.abc import Callable

from calfit import CalibrationError
from calfit_host.errors import UserError

Job = Callable[[str | None], tuple[bool, str]]


def on_each(ports: list[str] | None, job: Job) -> int:
    """Print what `job` says of each port, in order. The exit code is 0 only if all pass."""
    if ports is None or len(ports) == 1:
        passed, text = job(ports[0] if ports else None)
        print(text)
        return 0 if passed else 1

    outcomes: dict[str, tuple[bool, str]] = {}

    def attempt(port: str) -> None:
        try:
            outcomes[port] = job(port)
        except (UserError, CalibrationError, OSError) as error:
            outcomes[port] = False, f"FAIL: {error}"

    # Daemon threads, so that Ctrl-C does not wait for every board to finish.
    threads = {port: threading.Thread(target=attempt, args=(port,), daemon=True) for port in ports}
    for thread in threads.values():
        thread.start()
    failed = []
    for port, thread in threads.items():
        thread.join()
        passed, text = outcomes.get(port, (False, "FAIL"))
        print(f"{port}: {text}")
        if not passed:
            failed.append(port)
    if failed:
        print(
            f"calfit: {len(failed)} of {len(threads)} failed: {' '.join(failed)}", file=sys.stderr
        )
    return 1 if failed else 0

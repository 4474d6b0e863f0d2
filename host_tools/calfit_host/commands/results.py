"""`calfit results`: a production line's yield, its spread, and the boards that stand out."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calfit_host.errors import UserError
from calfit_host.output import results
from calfit_host.wording import count_of

if TYPE_CHECKING:
    from calfit_host.analysis.yields import Batch
    from calfit_host.output.record import Section


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default="results.csv", help="(default: results.csv)")
    add("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from calfit_host.analysis.yields import batches
    from calfit_host.output.summary import laid_out

    found = list(batches(list(results.attempts(args.file))))
    if not found:
        raise UserError(f"{args.file} has no boards yet: `calfit session --references` adds them")
    if args.json:
        print(json.dumps({batch.name: _as_json(batch) for batch in found}))
    else:
        print(laid_out(section for batch in found for section in _sections(batch)))
    return 0


def _as_json(batch: "Batch") -> dict[str, Any]:
    boards, passed = len(batch.latest), len(batch.ending("PASS"))
    return {
        "boards": boards,
        "attempts": batch.attempts,
        "passed": passed,
        "yield": passed / boards,
        "first_pass_yield": batch.first_time / boards,
        "failed": [attempt.board for attempt in batch.ending("FAIL")],
        "forced": [attempt.board for attempt in batch.ending("FORCED")],
        "spread": {figure: spread._asdict() for figure, spread in batch.spreads().items()},
        "outliers": [outlier._asdict() for outlier in batch.outliers()],
    }


def _sections(batch: "Batch") -> Iterator["Section"]:
    from calfit_host.output.record import Section, number

    boards = len(batch.latest)
    counts = {
        "yield": len(batch.ending("PASS")),
        "at the first attempt": batch.first_time,
        "forced": len(batch.ending("FORCED")),
        "failed": len(batch.ending("FAIL")),
    }
    yield Section(
        f"{batch.name}: {count_of(boards, 'board')} in {count_of(batch.attempts, 'attempt')}",
        [[name, str(count), f"{100 * count / boards:.1f} %"] for name, count in counts.items()],
    )
    rows = [
        [figure, str(count), number(mean, 6), number(deviation, 3), *(number(v, 6) for v in ranks)]
        for figure, (count, mean, deviation, *ranks) in batch.spreads().items()
    ]
    if rows:
        headings = ["", "boards", "mean", "std dev", "lowest", "median", "highest"]
        yield Section("Spread of those that passed", [headings, *rows])
    rows = [
        [board, result, figure, number(value, 6), number(median, 6)]
        for board, result, figure, value, median in sorted(batch.outliers(), key=lambda o: o.board)
    ]
    headings = ["board", "result", "figure", "value", "median"]
    yield Section("Boards that stand out", rows and [headings, *rows], [] if rows else ["None."])
    if rejects := batch.ending("FAIL") + batch.ending("FORCED"):
        yield Section("Not passed", text=[f"{a.result} {a.board}: {a.reason}" for a in rejects])

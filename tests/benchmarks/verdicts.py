"""How often the verdict errs on generated benches. Run: python tests/benchmarks/verdicts.py"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from support import benches

SEEDS = int(sys.argv[1]) if sys.argv[1:] else 100
SOLVERS = (benches.on_the_host, benches.in_the_library)


def counts(name):
    """For each solver: how many were refused, and how many saved with an error over 1 %."""
    found = []
    for solve in SOLVERS:
        outcomes = [benches.trial(name, seed, solve) for seed in range(SEEDS)]
        errors = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        found += [SEEDS - len(errors), sum(error > 0.01 for error in errors)]
    return found


if __name__ == "__main__":
    for title, kinds in (("Sound", benches.SOUND), ("Mishap", benches.MISHAPS)):
        print(
            f"\n| {title} | Refused, host | Saved wrong, host | Refused, `PointFit` | Saved wrong |"
        )
        print("|---" * 5 + "|")
        with ProcessPoolExecutor() as pool:
            rows = dict(zip(kinds, pool.map(counts, kinds), strict=True))
        rows[f"All {SEEDS * len(kinds):,}"] = map(sum, zip(*rows.values(), strict=True))
        for name, row in rows.items():
            print(f"| {name.capitalize()} | " + " | ".join(map(str, row)) + " |", flush=True)

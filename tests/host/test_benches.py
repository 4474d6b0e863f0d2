"""The verdict on generated benches. tests/benchmarks/verdicts.py measures it over more seeds."""

import pytest

from support import benches

SEEDS = range(3)
each_solver = pytest.mark.parametrize("solve", [benches.on_the_host, benches.in_the_library])


@each_solver
@pytest.mark.parametrize("kind", benches.SOUND)
def test_a_sound_bench_is_saved_within_one_percent_of_its_span(kind, solve):
    for seed in SEEDS:
        outcome = benches.trial(kind, seed, solve)
        assert not isinstance(outcome, str), f"seed {seed} was refused: {outcome}"
        assert outcome <= 0.01, f"seed {seed}"


@each_solver
@pytest.mark.parametrize("kind", benches.MISHAPS)
def test_a_mishap_is_refused_or_does_no_harm(kind, solve):
    for seed in SEEDS:
        outcome = benches.trial(kind, seed, solve)
        assert isinstance(outcome, str) or outcome <= 0.01, f"seed {seed}"

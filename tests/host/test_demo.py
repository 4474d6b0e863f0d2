import re

from support.commands import calfit


def test_the_demo_does_the_whole_job_and_its_log_can_be_fitted(tmp_path):
    log = tmp_path / "scale.csv"
    output = calfit("demo", "--log", log).output
    before, after = map(
        float, re.search(r"RMS error: (\S+) g before, (\S+) g after", output).groups()
    )
    assert "bit for bit" in output
    assert after < 0.1 < 10 < before
    assert "grams" in calfit("fit", log, "--recipe", "load-cell").output
    assert "exists" in calfit("demo", "--log", log).refusal

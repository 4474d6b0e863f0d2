"""A number that an option cannot mean is refused before any work is done."""

import math

import pytest

import calfit_host
from calfit_host.cli import main
from support.commands import calfit

REFUSED = {
    "fit log --tolerance=-1": "--tolerance: '-1' is not above 0",
    "fit log --tolerance=0": "--tolerance: '0' is not above 0",
    "fit log --tolerance=nan": "--tolerance: 'nan' is not a number",
    "session --tolerance=0": "--tolerance: '0' is not above 0",
    "verify a.cal log --tolerance=-0.5": "--tolerance: '-0.5' is not above 0",
    "fit log --radius=0": "--radius: '0' is not above 0",
    "fit log --pullup=0": "--pullup: '0' is not above 0",
    "fit log --header=-5000": "--header: '-5000' is not a whole number from 0",
    "fit log --header=99999999999999999999": "is not a whole number from 0",
    "fit log --degree=0": "--degree: '0' is not a whole number from 1 to 999",
    "fit log --lines=5-2": "--lines: '5-2' is not a range",
    "predict a.cal --count=-1": "--count: '-1' is not a whole number from 1",
    "session --noise=-1": "--noise: '-1' is below 0",
    "tare scale --noise=-1": "--noise: '-1' is below 0",
}


@pytest.mark.parametrize("command", REFUSED)
def test_the_option_and_what_it_takes_are_named(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert REFUSED[command] in capsys.readouterr().err


@pytest.mark.parametrize("tolerance", [math.nan, math.inf, 0, -1])
def test_no_tolerance_lets_a_mistyped_reference_through_the_api(tolerance, write_log):
    log = write_log(x=[0, 1, 2, 3, 4, 5], y=[0, 10, 20, 39, 40, 50])
    with pytest.raises(calfit_host.UserError, match="tolerance must be a number above 0"):
        calfit_host.fit(log, tolerance=tolerance)


def test_the_outputs_may_change_sign_but_not_vanish(write_log, fitted):
    log = write_log(x=[0, 1, 2], y=[0, 10, 20])
    assert fitted(log, "--y-scale=-2")["coefficients"][0] == pytest.approx([0, -20])
    assert "--y-scale must be" in calfit("fit", log, "--y-scale", 0).refusal

"""The viper kernel, as each older release compiles it, on the emulated ESP32 and C3."""

import pytest

from calfit_host.board import library
from chips import compilers
from library import test_kernel
from support import esp32


def native_modules(architecture, release):
    return {
        f"lib/{name.removesuffix('.py')}.mpy": compilers.translate(
            library.ROOT.parent / name, architecture, release
        )
        for name in compilers.portable_native()
    }


def distinct_builds(architecture):
    """By release, less those whose machine code a later one repeats. Other tests run the newest."""
    builds = {}
    for release in compilers.RELEASES:
        if (architecture, release) not in compilers.BROKEN:
            modules = native_modules(architecture, release)
            code = b"".join(b"".join(compilers.viper_functions(mpy)) for mpy in modules.values())
            builds[code] = release, modules
    return {
        release: files for release, files in builds.values() if release != compilers.RELEASES[-1]
    }


@pytest.mark.slow
@pytest.mark.parametrize("chip", esp32.CHIPS)
def test_the_kernel_equals_cpython_as_each_older_release_compiles_it(chip, monkeypatch):
    try:
        builds = distinct_builds(esp32.CHIPS[chip].arch)
    except compilers.MissingTool as error:
        pytest.skip(str(error))
    assert builds
    installed, target = esp32.installed_library(chip), f"{chip}-viper"
    for release, modules in builds.items():
        print("mpy-cross", release)
        assert modules.keys() <= installed.keys()
        monkeypatch.setattr(esp32, "installed_library", {chip: installed | modules}.get)
        test_kernel.test_elementwise_operations_equal_cpython_doubles(target)
        test_kernel.test_a_polynomial_has_the_same_bits_on_every_back_end(target)
        test_kernel.test_rank_one_update_equals_cpython_doubles(target)
        test_kernel.test_the_short_cut_for_counts_gives_the_sums_that_cpython_does(target)
        test_kernel.check_ports_and_ordering(target)

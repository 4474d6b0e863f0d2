"""Two threads or cores that share a fit or a model."""

import time

import pytest

from support import pico, targets

SPINLOCK = 0xD000017C


@pytest.mark.parametrize(
    "target", targets.slow_on(["cpython-plain", "unix-viper", *targets.ESP32], "esp32-viper")
)
def test_threads_get_right_results_or_an_error(target):
    # Weights of 1 and 4 on references of 0 and 100 have a mean of 80.
    assert targets.run(target, "threads.py") == "[0, 0] 3 80.0\n"


@pytest.mark.usefixtures("pico_image")
def test_a_pico_waits_while_its_other_core_is_in_the_kernel():
    """The emulator has no second core, so this takes the spinlock as that core would."""
    with pico.Pico(pico.installed_library()) as board:
        board.run_quietly(
            "from calfit.kernel.program import Memory, Program\nrun = Program(Memory()).bind()\n"
        )
        assert board.run(f"print(run(0, 0), mem32[{SPINLOCK}] != 0)") == "True True\n"
        waiting = board.device.exec_async("print(run(0, 0))", 600)
        time.sleep(2)
        assert not waiting.done()
        board.device.simulator.schedule_threadsafe(
            lambda: board.device.mcu.write_uint32(SPINLOCK, 1)
        )
        assert waiting.result()[0].split() == [b"True"]

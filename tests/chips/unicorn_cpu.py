"""ARM processors, emulated by unicorn."""

import ctypes
import mmap

import unicorn
from unicorn import arm_const as arm

from chips.runtime import BASE, CODE_END, SIZE, STACK_TOP, THUMB_BIT, TIMEOUT_S, Crash

# A Cortex-M0 faults on an unaligned access and on Thumb-2, as an RP2040 does.
MODELS = {"armv6m": arm.UC_CPU_ARM_CORTEX_M0, "armv7m": arm.UC_CPU_ARM_CORTEX_M3}
_ARGUMENTS = [getattr(arm, f"UC_ARM_REG_R{n}") for n in range(4)]
_PRESERVED = [getattr(arm, f"UC_ARM_REG_R{n}") for n in range(4, 12)]


class UnicornCpu:
    def __init__(self, architecture):
        self._engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._engine.ctl_set_cpu_model(MODELS[architecture])
        self.memory = mmap.mmap(-1, SIZE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        read, write, execute = unicorn.UC_PROT_READ, unicorn.UC_PROT_WRITE, unicorn.UC_PROT_EXEC
        self._engine.mem_map_ptr(BASE, CODE_END, read | execute, start)
        self._engine.mem_map_ptr(BASE + CODE_END, SIZE - CODE_END, read | write, start + CODE_END)

    def call(self, address, *arguments):
        """Call a C function of four words, and hold it to the calling convention."""
        engine, end = self._engine, BASE + CODE_END - 4
        kept = {register: 0xC0DE0000 + register for register in _PRESERVED}
        kept[arm.UC_ARM_REG_SP] = BASE + STACK_TOP
        for register, value in (*kept.items(), *zip(_ARGUMENTS, arguments, strict=True)):
            engine.reg_write(register, value)
        engine.reg_write(arm.UC_ARM_REG_LR, end | THUMB_BIT)
        try:
            engine.emu_start(address, end, timeout=TIMEOUT_S * 10**6)
        except unicorn.UcError as error:
            raise Crash(f"{error} at {engine.reg_read(arm.UC_ARM_REG_PC):#x}") from None
        if engine.reg_read(arm.UC_ARM_REG_PC) != end:
            raise Crash("the call did not return")
        if any(engine.reg_read(register) != value for register, value in kept.items()):
            raise Crash("the call changed a register that belongs to its caller")
        return engine.reg_read(_ARGUMENTS[0])

    def close(self):
        del self._engine

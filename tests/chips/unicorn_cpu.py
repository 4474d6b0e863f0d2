"""ARM and RISC-V processors, emulated by unicorn."""

import ctypes
import mmap

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from chips.runtime import CODE_END, RISCV, SIZE, STACK_TOP, THUMB, TIMEOUT_S, Crash

# A Cortex-M0 faults on an unaligned access and on Thumb-2, as an RP2040 does.
_MODELS = {"armv6m": arm.UC_CPU_ARM_CORTEX_M0, "armv7m": arm.UC_CPU_ARM_CORTEX_M3}


class UnicornCpu:
    def __init__(self, architecture, counting=False):
        self.instructions = 0
        if architecture == "rv32imc":
            self._engine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self.routines, self.code_bit = RISCV, 0
            self.base = 0x40800000  # as on an ESP32-C6: too large for a small int
            self._arguments = [getattr(riscv, f"UC_RISCV_REG_A{n}") for n in range(4)]
            self._preserved = [getattr(riscv, f"UC_RISCV_REG_S{n}") for n in range(12)]
            self._stack, self._link = riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA
            self._counter = riscv.UC_RISCV_REG_PC
        else:
            self._engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._engine.ctl_set_cpu_model(_MODELS[architecture])
            self.routines, self.code_bit = THUMB, 1
            self.base = 0x20000000
            self._arguments = [getattr(arm, f"UC_ARM_REG_R{n}") for n in range(4)]
            self._preserved = [getattr(arm, f"UC_ARM_REG_R{n}") for n in range(4, 12)]
            self._stack, self._link = arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR
            self._counter = arm.UC_ARM_REG_PC
        self.memory = mmap.mmap(-1, SIZE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        read, write, execute = unicorn.UC_PROT_READ, unicorn.UC_PROT_WRITE, unicorn.UC_PROT_EXEC
        self._engine.mem_map_ptr(self.base, CODE_END, read | execute, start)
        self._engine.mem_map_ptr(
            self.base + CODE_END, SIZE - CODE_END, read | write, start + CODE_END
        )
        if counting:
            self._engine.hook_add(unicorn.UC_HOOK_CODE, self._count)

    def _count(self, *_):
        self.instructions += 1

    def call(self, address, *arguments):
        """Call a C function of four words, and hold it to the calling convention."""
        engine, end = self._engine, self.base + CODE_END - 4
        kept = {register: 0xC0DE0000 + register for register in self._preserved}
        kept[self._stack] = self.base + STACK_TOP
        for register, value in (*kept.items(), *zip(self._arguments, arguments, strict=True)):
            engine.reg_write(register, value)
        engine.reg_write(self._link, end | self.code_bit)
        try:
            engine.emu_start(address, end, timeout=TIMEOUT_S * 10**6)
        except unicorn.UcError as error:
            raise Crash(f"{error} at {engine.reg_read(self._counter):#x}") from None
        if engine.reg_read(self._counter) != end:
            raise Crash("the call did not return")
        if any(engine.reg_read(register) != value for register, value in kept.items()):
            raise Crash("the call changed a register that belongs to its caller")
        return engine.reg_read(self._arguments[0])

    def close(self):
        del self._engine

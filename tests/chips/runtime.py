"""The memory map of an emulated chip, and the little of MicroPython's C that viper code calls."""

from typing import NamedTuple

# Offsets from a processor's `base`.
CODE_END = 0x20000
MAILBOX = CODE_END  # a call's address and arguments, on Xtensa
STACK_TOP = CODE_END + 0x4000
HEAP = STACK_TOP
SIZE = 4 << 20
TIMEOUT_S = 120  # for code that never returns


class Crash(Exception):
    pass


class Routines(NamedTuple):
    """Machine code. A function object is called as code(itself, count, keywords, arguments)."""

    call: bytes  # mp_native_call_function_n_kw(function, count, arguments)
    box: bytes  # mp_native_to_obj, for a small int
    unbox: bytes  # mp_native_from_obj, for a small int
    item: bytes  # mp_obj_subscr, for reading a tuple
    identity: bytes  # the code of a function object that returns its first argument


def _halfwords(*values):
    return b"".join(value.to_bytes(2, "little") for value in values)


THUMB = Routines(
    # mov r3, r2; ldr r2, [r0, 12]; mov r12, r2; movs r2, 0; bx r12
    call=_halfwords(0x4613, 0x68C2, 0x4694, 0x2200, 0x4760),
    box=_halfwords(0x0040, 0x3001, 0x4770),  # lsls r0, 1; adds r0, 1; bx lr
    unbox=_halfwords(0x1040, 0x4770),  # asrs r0, 1; bx lr
    # lsls r1, 1; adds r1, 6; ldr r0, [r0, r1]; bx lr
    item=_halfwords(0x0049, 0x3106, 0x5840, 0x4770),
    identity=_halfwords(0x6818, 0x4770),  # ldr r0, [r3]; bx lr
)
RISCV = Routines(
    call=_halfwords(0x86B2, 0x4601, 0x455C, 0x8782),  # mv a3, a2; li a2, 0; lw a5, 12(a0); jr a5
    box=_halfwords(0x0506, 0x0505, 0x8082),  # slli a0, 1; addi a0, 1; ret
    unbox=_halfwords(0x8505, 0x8082),  # srai a0, 1; ret
    # add a0, a1; add a0, a1; addi a0, 6; lw a0, 0(a0); ret
    item=_halfwords(0x952E, 0x952E, 0x0519, 0x4108, 0x8082),
    identity=_halfwords(0x4288, 0x8082),  # lw a0, 0(a3); ret
)

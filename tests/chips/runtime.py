"""The memory map of an emulated chip, and the little of MicroPython's C that viper code calls."""

BASE = 0x20000000
THUMB_BIT = 1  # set in the address of any code
# Offsets from BASE.
CODE_END = 0x20000
STACK_TOP = CODE_END + 0x4000
HEAP = STACK_TOP
SIZE = 4 << 20
TIMEOUT_S = 120  # for code that never returns


class Crash(Exception):
    pass


def _halfwords(*values):
    return b"".join(value.to_bytes(2, "little") for value in values)


# A function object is called as code(itself, count, keywords, arguments).
ROUTINES = {
    # mp_native_call_function_n_kw: mov r3, r2; ldr r2, [r0, 12]; mov r12, r2; movs r2, 0; bx r12
    "call": _halfwords(0x4613, 0x68C2, 0x4694, 0x2200, 0x4760),
    # mp_native_to_obj, for a small int: lsls r0, 1; adds r0, 1; bx lr
    "box": _halfwords(0x0040, 0x3001, 0x4770),
    # mp_native_from_obj, for a small int: asrs r0, 1; bx lr
    "unbox": _halfwords(0x1040, 0x4770),
    # mp_obj_subscr, for reading a tuple: lsls r1, 1; adds r1, 6; ldr r0, [r0, r1]; bx lr
    "item": _halfwords(0x0049, 0x3106, 0x5840, 0x4770),
    # A function object that returns its first argument: ldr r0, [r3]; bx lr
    "identity": _halfwords(0x6818, 0x4770),
}

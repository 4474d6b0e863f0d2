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
    # mp_obj_subscr, for reading a tuple: lsls r1, 1; adds r1, 6; ldr r0, [r0, r1]; bx lr
    "item": _halfwords(0x0049, 0x3106, 0x5840, 0x4770),
    # A closure of two arguments, whose words 4 and 5 are its function's code and its one cell:
    # push {r4, lr}; sub sp, 16; the cell and both arguments to the stack; call; add sp, 16; pop
    "closure": _halfwords(0xB510, 0xB084, 0x6944, 0x9400, 0x681C, 0x9401, 0x685C, 0x9402)
    + _halfwords(0x6904, 0x2103, 0x466B, 0x47A0, 0xB004, 0xBD10),
    # mp_native_from_obj, for a small int or an array: asrs r1, r0, 1; bcs small; ldr r1, [r0, 12];
    # small: mov r0, r1; bx lr
    "unbox": _halfwords(0x1041, 0xD200, 0x68C1, 0x4608, 0x4770),
    # A function object that returns its first argument: ldr r0, [r3]; bx lr
    "identity": _halfwords(0x6818, 0x4770),
}

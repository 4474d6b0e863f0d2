"""Routines for `predicting.each` that most models do not need to predict."""

import micropython
from micropython import const

# The hardware divider's registers, from 0xD0000000.
_DIVIDEND = const(0x60)
_DIVISOR = const(0x64)
_QUOTIENT = const(0x70)
_REMAINDER = const(0x74)
_DIVIDER_STATE = const(0x78)

_LOW_HALF = const(0xB280)  # uxth, with the source and target registers to be added
_BLX_R10 = const(0x47D0)


@micropython.asm_thumb
def multiply():  # quicker than the ROM's, in r10, when a or b has 27 significant bits or fewer
    mov(r12, r2)
    lsl(r2, r2, 6)
    mov(r2, r12)
    beq(short)
    lsl(r2, r0, 6)
    mov(r2, r12)
    beq(swap)
    bx(r10)
    label(extreme)
    pop({r4, r5, r6})
    bx(r10)

    label(swap)
    mov(r2, r0)
    mov(r0, r12)
    mov(r12, r3)
    mov(r3, r1)
    mov(r1, r12)
    label(short)  # b is
    push({r4, r5, r6})
    lsl(r4, r1, 1)
    lsr(r4, r4, 21)
    beq(extreme)
    lsl(r5, r3, 1)
    lsr(r5, r5, 21)
    beq(extreme)
    add(r4, r4, r5)
    lsr(r5, r4, 9)
    sub(r5, 2)
    cmp(r5, 2)
    bhi(extreme)
    mov(r5, r1)
    eor(r5, r3)
    lsr(r5, r5, 31)
    lsl(r5, r5, 11)
    add(r4, r4, r5)
    lsl(r4, r4, 20)
    mov(r5, 1)
    lsl(r5, r5, 30)
    sub(r4, r4, r5)
    mov(r12, r4)  # the sign and exponent, less the one that the leading bit will add

    lsl(r3, r3, 12)
    lsr(r3, r3, 6)
    lsr(r2, r2, 26)
    orr(r3, r2)
    lsr(r5, r5, 4)
    orr(r3, r5)  # b's mantissa, which splits into r4:r2; a's into r1:r6:r0:r5
    lsr(r4, r3, 16)
    data(2, _LOW_HALF | 3 << 3 | 2)
    data(2, _LOW_HALF | 0 << 3 | 5)
    lsr(r0, r0, 16)
    data(2, _LOW_HALF | 1 << 3 | 6)
    lsl(r1, r1, 12)
    lsr(r1, r1, 28)
    add(r1, 16)
    mul(r1, r3)
    mov(r3, r6)
    mul(r3, r4)
    add(r1, r1, r3)
    mul(r6, r2)
    mov(r3, r5)
    mul(r3, r4)
    mul(r5, r2)
    mul(r4, r0)
    mul(r0, r2)
    mov(r2, 0)
    add(r0, r0, r3)
    adc(r1, r2)
    add(r6, r6, r4)
    adc(r2, r2)
    lsl(r3, r0, 16)
    lsr(r0, r0, 16)
    lsl(r4, r1, 16)
    orr(r0, r4)
    lsr(r1, r1, 16)
    add(r5, r5, r3)
    adc(r6, r0)
    adc(r1, r2)  # the product, of 79 or 80 bits, is in r1:r6:r5

    lsr(r2, r1, 15)
    bne(normal)
    add(r5, r5, r5)
    adc(r6, r6)
    adc(r1, r1)
    label(normal)
    lsl(r2, r2, 15)
    add(r1, r1, r2)
    lsl(r1, r1, 5)
    lsr(r3, r6, 27)
    orr(r1, r3)
    lsl(r0, r6, 5)
    lsr(r3, r5, 27)
    orr(r0, r3)
    mov(r4, r12)
    lsl(r5, r5, 6)
    bne(rounded)  # the carry is the half bit
    bcc(rounded)
    lsr(r3, r0, 1)  # a tie goes to even
    label(rounded)
    mov(r3, 0)
    adc(r0, r3)
    adc(r1, r4)
    pop({r4, r5, r6})
    bx(lr)


@micropython.asm_thumb
def divide():
    # The ROM's divide, in r10, overwrites the hardware divider. Code that an interrupt has
    # stopped may be waiting for a result there, so its state is put back.
    push({r4, r5, r6, r7, lr})
    mov(r4, 0xD0)
    lsl(r4, r4, 24)
    label(wait)
    ldr(r5, [r4, _DIVIDER_STATE])
    lsr(r5, r5, 1)
    bcc(wait)
    ldr(r5, [r4, _DIVIDEND])
    ldr(r6, [r4, _DIVISOR])
    push({r5, r6})
    ldr(r5, [r4, _REMAINDER])
    ldr(r6, [r4, _QUOTIENT])
    mov(r7, r3)
    data(2, _BLX_R10)
    pop({r2, r3})
    str(r2, [r4, _DIVIDEND])
    str(r3, [r4, _DIVISOR])
    str(r5, [r4, _REMAINDER])
    str(r6, [r4, _QUOTIENT])
    cmp(r7, 0)
    bne(done)
    mvn(r1, r7)  # the ROM has no NaN for 0 / 0
    label(done)
    pop({r4, r5, r6, r7, pc})


@micropython.asm_thumb
def exponent():
    lsl(r1, r1, 1)
    lsr(r1, r1, 21)
    mov(r2, 1)
    lsl(r2, r2, 10)
    sub(r2, 1)  # the bias
    mov(r0, 0)
    sub(r1, r1, r2)
    beq(done)
    asr(r3, r1, 31)
    eor(r1, r3)
    sub(r1, r1, r3)
    lsl(r3, r3, 31)
    add(r2, 19)
    label(normalise)
    sub(r2, 1)
    lsl(r1, r1, 1)
    lsr(r0, r1, 20)
    beq(normalise)
    lsl(r2, r2, 20)
    add(r1, r1, r2)
    orr(r1, r3)
    mov(r0, 0)
    label(done)
    bx(lr)


@micropython.asm_thumb
def power2():  # r10 is the ROM's conversion to an int, which rounds down and saturates
    push({lr})
    data(2, _BLX_R10)
    mov(r2, 1)
    lsl(r2, r2, 10)
    sub(r2, 1)  # the bias
    cmp(r0, r2)
    ble(capped)
    mov(r0, r2)
    label(capped)
    add(r1, r0, r2)
    bpl(biased)
    mov(r1, 0)
    label(biased)
    lsl(r1, r1, 20)
    mov(r0, 0)
    pop({pc})


add_product = multiply  # which `each` then adds

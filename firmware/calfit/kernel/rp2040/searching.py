"""Bisection, which only a table needs."""

import micropython


@micropython.asm_thumb
def search():  # r0 counts the rows that are left from r6 on, and r7 is a row's size
    mov(r0, r11)
    ldrh(r7, [r7, 14])
    push({r4})
    label(halve)
    lsr(r1, r0, 1)
    beq(found)
    sub(r0, r0, r1)
    mul(r1, r7)
    add(r1, r1, r6)
    ldr(r2, [r5, 4])
    ldr(r3, [r1, 4])
    mov(r4, r2)
    orr(r4, r3)
    cmp(r2, r3)
    bne(decide)
    ldr(r2, [r5, 0])
    ldr(r3, [r1, 0])
    label(
        decide
    )  # raw words order as the numbers do, but the other way round if either is negative
    cmp(r4, 0)
    bge(compare)
    mvn(r2, r2)
    mvn(r3, r3)
    label(compare)
    cmp(r2, r3)
    bcc(halve)
    mov(r6, r1)
    b(halve)

    label(found)
    pop({r4})
    label(copy)
    ldr(r1, [r6, 0])
    str(r1, [r4, 0])
    add(r6, 4)
    add(r4, 4)
    sub(r7, 4)
    bne(copy)
    mov(r0, 0)

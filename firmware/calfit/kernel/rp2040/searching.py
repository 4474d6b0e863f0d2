"""Bisection and insertion sort, which only tables and fits of points need."""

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


@micropython.asm_thumb
def sort():  # r0 and r1 hold the value that sinks from r4, through r5, towards the first cell in r8
    ldrh(r7, [r7, 6])
    mov(r8, r4)
    b(counted)

    label(negative)  # raw words order as the numbers do, but the other way round if both are
    sub(r2, r2, r0)
    sbc(r3, r1)
    label(compared)
    bge(place)
    ldr(r2, [r6, 0])
    ldr(r3, [r6, 4])
    str(r2, [r5, 0])
    str(r3, [r5, 4])
    mov(r5, r6)
    label(sink)
    mov(r6, r8)
    cmp(r5, r6)
    beq(place)
    sub(r6, r5, r7)
    ldr(r2, [r6, 0])
    ldr(r3, [r6, 4])
    tst(r1, r3)
    bmi(negative)
    cmp(r0, r2)
    mov(r2, r1)
    sbc(r2, r3)
    b(compared)

    label(following)
    add(r4, r4, r7)
    ldr(r0, [r4, 0])
    ldr(r1, [r4, 4])
    mov(r5, r4)
    b(sink)
    label(place)
    str(r0, [r5, 0])
    str(r1, [r5, 4])
    label(counted)
    mov(r0, r11)
    sub(r0, 1)
    mov(r11, r0)
    bne(following)

"""Bisection, which only a table needs."""

import micropython


@micropython.viper
def search(unused, count, target, a, b, instruction) -> int:
    out = ptr32(target if 1 else 0)
    p = ptr32(a if 1 else 0)
    row = ptr32(b if 1 else 0)
    left = int(count if 1 else 0) >> 1
    stride = ptr16(instruction if 1 else 0)[7]
    while left >> 1:
        q = ptr32(int(row) + (left >> 1) * stride)
        left -= left >> 1
        part = int(p[1] != q[1])  # the word that decides
        if (p[1] | q[1]) >> 31:
            if uint(p[part]) <= uint(q[part]):
                row = q
        elif uint(p[part]) >= uint(q[part]):
            row = q
    for part in range(stride >> 2):
        out[part] = row[part]
    return 0

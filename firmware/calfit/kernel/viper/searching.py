"""Bisection and insertion sort, which only tables and fits of points need."""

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


@micropython.viper
def sort(unused, count, target, a, b, instruction) -> int:
    first = int(target if 1 else 0)
    stride = ptr16(instruction if 1 else 0)[3]
    lo = 0
    hi = 1
    for at in range(1, int(count if 1 else 0) >> 1):
        p = ptr32(first + at * stride)
        low = p[0]
        high = p[1]
        while int(p) != first:
            q = ptr32(int(p) - stride)
            ours = uint(high if high != q[1] else low)  # the word that decides
            theirs = uint(q[int(high != q[1])])
            if (high | q[1]) >> 31:
                if ours <= theirs:
                    break
            elif ours >= theirs:
                break
            p[lo] = q[0]
            p[hi] = q[1]
            p = q
        p[lo] = low
        p[hi] = high
    return 0

"""Eigenvalues and eigenvectors of a small symmetric matrix, by Jacobi's rotations."""

from calfit.derived.double import Double, kept, pack, unpack
from calfit.kernel import ONE, ZERO, zeros
from calfit.kernel.program import Memory
from calfit.programs.script import Script

if False:
    from collections.abc import Callable

_SWEEPS = 6  # convergence is quadratic, and a 3 x 3 matrix is done in five
_NEGLIGIBLE = 1 / (1 << 106)


def decompose(matrix: list[list[Double]]) -> list[tuple[Double, list[Double]]]:
    """(value, unit vector) pairs, the smallest value first."""
    size = len(matrix)
    both = pack([value for row in matrix for value in row])
    both.extend(zeros(size * size))
    for at in range(size):
        both[size * size + at * (size + 1)] = 1
    sweep = kept(_sweep, size)
    for _ in range(_SWEEPS):
        sweep(both, None)
    cells = unpack(both)
    pairs = [(cells[at * (size + 1)], cells[size * (size + at) :][:size]) for at in range(size)]
    return sorted(pairs, key=lambda pair: pair[0])


def _sweep(size: int) -> "Callable[..., bool]":
    """Rotates a matrix, and the vectors that follow it, once in each plane."""
    do = Script(Memory())
    both, work = do.memory.take(2 * size * size), do.memory.take(size * size)
    rows = [both[at * size :][:size] for at in range(2 * size)]
    off, gap, square, length, limit, cosine, sine = do.memory.take(7)

    def rotate(a: range, b: range) -> None:
        do("multiply", work[:size], a, sine)
        do("multiply", a, a, cosine)
        do("subtract_product", a, b, sine)
        do("multiply", b, b, cosine)
        do("add", b, b, work)

    do("load", both)
    for q in range(size):
        for p in range(q):
            do("add", off, rows[p][q], rows[p][q])
            do("subtract", gap, rows[q][q], rows[p][p])
            do("multiply", square, off, off)
            do("multiply", length, gap, gap)
            do("multiply", limit, length, do.number(_NEGLIGIBLE))
            with do.below(limit, square):
                do("add", length, length, square)
                do("sqrt", length, length)
                with do.below(gap, ZERO):
                    do("subtract", length, ZERO, length)
                do("add", length, gap, length)
                do("divide", sine, off, length)  # the tangent, so far
                do("multiply", cosine, sine, sine)
                do("add", cosine, cosine, ONE)
                do("sqrt", cosine, cosine)
                do("divide", cosine, ONE, cosine)
                do("multiply", sine, sine, cosine)
                rotate(rows[p], rows[q])
                do("copy", work, both)
                for at in range(size):  # transpose
                    do("copy", rows[at], work[at::size])
                rotate(rows[p], rows[q])
                rotate(rows[size + p], rows[size + q])
    do("store", both)
    return do.bind()

"""Eigenvalues and eigenvectors of a small symmetric matrix, by Jacobi's rotations."""

from calfit.derived.double import ONE, ZERO, Double

_SWEEPS = 6  # convergence is quadratic, and a 3 x 3 matrix is done in five
_NEGLIGIBLE = 1 / (1 << 106)


def decompose(matrix: list[list[Double]]) -> list[tuple[Double, list[Double]]]:
    """(value, unit vector) pairs, the smallest value first."""
    size = len(matrix)
    rows = [list(row) for row in matrix]
    vectors = [[ONE if i == j else ZERO for j in range(size)] for i in range(size)]
    for _ in range(_SWEEPS):
        for q in range(size):
            for p in range(q):
                off, gap = rows[p][q] * 2, rows[q][q] - rows[p][p]
                if not off * off > gap * gap * _NEGLIGIBLE:
                    continue
                length = (gap * gap + off * off).sqrt()
                tangent = off / (gap - length if gap < 0 else gap + length)
                cosine = ONE / (tangent * tangent + 1).sqrt()
                sine = tangent * cosine
                _rotate(rows, p, q, cosine, sine)
                rows = [list(column) for column in zip(*rows)]
                _rotate(rows, p, q, cosine, sine)
                _rotate(vectors, p, q, cosine, sine)
    return [(rows[i][i], vectors[i]) for i in sorted(range(size), key=lambda i: rows[i][i])]


def _rotate(rows: list[list[Double]], p: int, q: int, cosine: Double, sine: Double) -> None:
    pairs = list(zip(rows[p], rows[q]))
    rows[p] = [a * cosine - b * sine for a, b in pairs]
    rows[q] = [a * sine + b * cosine for a, b in pairs]

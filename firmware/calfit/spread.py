"""How much the terms have varied, from the sums and with no heap."""

if False:
    from calfit.basis import Record
    from calfit.kernel.program import Program

# A term that varies by less than this share of its usual spread shows mostly its own noise.
STILL = 1 / 16


def covariances(do: "Program", record: "Record", pairs: list[tuple[int, int]]) -> range:
    """Of pairs (i, j) of entries of [1, terms, outputs], with i <= j."""
    result, means = do.memory.take(len(pairs)), do.memory.take(record.width)
    do("divide", means, record.row(0), record.sums[0])
    for cell, (i, j) in zip(result, pairs):
        do("divide", cell, record.row(i)[j - i], record.sums[0])
        do("subtract_product", cell, means[i], means[j])
    return result


def variances(do: "Program", record: "Record") -> range:
    """Of the terms, and then the outputs."""
    return covariances(do, record, [(at, at) for at in range(1, record.width)])

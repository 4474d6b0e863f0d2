"""Makes a fit of points of one that has none, such as a load cell's of format 1."""

from calfit.derived.double import ZERO, Double, pack, unpack
from calfit.kernel.program import Memory
from calfit.programs.layout import CHUNK
from calfit.programs.state import LoadCell1, State
from calfit.terms.parser import from_fields

if False:
    from array import array
    from typing import Any

    from calfit.terms import Basis


def pooling(empty_fit: "Any") -> "Any":
    """The `PointFit` with the same arguments as an empty `Fit`."""
    from calfit.saving import pack as pack_file

    if empty_fit.table:
        return empty_fit
    values = empty_fit.memory.read(empty_fit.state.cells)
    new, memory = _with_points(empty_fit.state, values)
    shared = len(empty_fit.state.sums)
    if len(values) > shared:  # a recipe's cells
        memory.write(range(new.sums.stop, new.sums.stop + len(values) - shared), values[shared:])
    return empty_fit.from_bytes(
        pack_file("Fit", new.basis.fields, {}, bytes(memory.read(new.cells)))
    )


def _with_points(before: State, values: "array[float]") -> tuple[State, Memory]:
    """With the same sums, and an empty pool."""
    fields = dict(before.basis.fields)
    fields["options"] = " ".join(before.basis.options + ["points"])
    memory = Memory()
    new, shared = State(from_fields(fields), memory), len(before.record.cells)
    memory.write(new.record.cells[:shared], values[:shared])
    memory.write(range(new.forget, new.sums.stop), values[shared : len(before.sums)])
    return new, memory


def load_cell(basis: "Basis", values: "array[float]") -> "tuple[Basis, array[float]]":
    """Its finished points stay in the sums, though not in the table, and its last stays open.
    Values that are not those of such a fit come back as they are.
    """
    source = Memory()
    before, old = State(basis, source), LoadCell1(source)
    if len(values) != source.used - before.cells.start:
        return basis, values
    source.write(range(before.cells.start, source.used), values)

    new, memory = _with_points(before, values)
    basis = new.basis

    def value(cell: int) -> Double:
        return Double(source.cells[cell : cell + 1])

    def put(cells: "int | range", *content: Double) -> None:
        memory.write(cells, pack(content))

    memory.write(new.scaled, 1)
    put(new.dropped, value(old.dropped))
    if len(basis.inputs) > 1:
        put(new.band, ZERO + (1 << 63), value(old.band))
    readings = source.count(old.readings)
    if not readings:
        if source.cells[before.record.sums[0]]:
            raise ValueError  # a point is finished only by the first reading of the next
        return basis, memory.read(new.cells)

    fresh, chunks = (min(max(source.count(cell), 0), CHUNK) for cell in old.counts)
    others = [value(old.temperatures) / readings] * (len(basis.inputs) - 1) + [value(old.reference)]
    # The order in which the sorted readings came is lost. This one shows no drift.
    waiting = unpack(source.read(old.sorted[:fresh]))
    order = sorted(range(fresh), key=lambda rank: rank * 13 % CHUNK)
    rows = [cell for rank in order for cell in [waiting[rank]] + others]
    if rows:
        put(new.window[-len(rows) :], *rows)
    total, count = value(old.total), value(old.weight) + chunks * CHUNK
    for mean in unpack(source.read(old.means[:chunks])):
        total += mean * CHUNK
    level = total / count if count > 0 else waiting[fresh // 2]
    if count > 0:
        put(new.anchor, level, *others)
        put(new.major[:3], count, count * count / 2, count * count * count / 3)
        memory.write(new.whole, memory.read(new.major))
        for cell in range(0, len(new.window) - len(rows), len(new.anchor)):
            put(new.window[cell:][: len(new.anchor)], level, *others)
    put(new.centre, level, *others[:-1])
    put(new.reference, others[-1])
    memory.write(range(new.readings, new.fresh + 1), (readings, fresh))
    memory.write(new.rows, readings)
    memory.write(new.long, readings >= 5 or source.count(old.before) >= 5)
    memory.write(new.farthest, 1)  # the points before are no strays of this one
    memory.write(new.initial, memory.read(new.sums))  # which is read only if they are empty
    return basis, memory.read(new.cells)

"""How large a log may be. Each limit is far above a real calibration run."""

from calfit_host.errors import UserError

MAX_BYTES = 256 * 2**20  # after unpacking
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 65_536
MAX_COLUMNS = 512
MAX_VALUES = 20_000_000  # in the chosen columns, or in a worksheet


def require_within(amount: int, limit: int, unit: str, place: str) -> None:
    if amount > limit:
        raise UserError(f"{place} is over the limit of {limit:,} {unit}; split it or thin it out")

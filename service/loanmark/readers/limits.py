"""How far a compressed file may grow as it is read, so that a small one never takes gigabytes."""

from loanmark.errors import TooLargeError

MAX_SHEET_CELLS = 50_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
# Any file may reach these sizes. A larger file may reach more, in proportion to its own size.
BASE_SHEET_CELLS = 5_000_000
BASE_UNPACKED_BYTES = 64_000_000
SHEET_CELLS_PER_BYTE = 5
UNPACKED_BYTES_PER_BYTE = 100


def max_unpacked_bytes(file_bytes: int) -> int:
    return max(BASE_UNPACKED_BYTES, UNPACKED_BYTES_PER_BYTE * file_bytes)


def check_unpacked_size(subject: str, unpacked_bytes: int, file_bytes: int) -> None:
    """Refuses a workbook, or the text in a file, that unpacks to more than the limit."""
    limit = min(max_unpacked_bytes(file_bytes), MAX_UNPACKED_BYTES)
    if unpacked_bytes > limit:
        raise TooLargeError(
            f"{subject} unpacks to over {limit // 10**6:,} MB, the limit for a file of this size. "
            "Remove any long text that is repeated down a column, or save the table as CSV."
        )


def check_extent(subject: str, rows: int, columns: int, file_bytes: int) -> None:
    """Refuses a sheet whose last row and column enclose too many cells, filled or not."""
    limit = min(max(BASE_SHEET_CELLS, SHEET_CELLS_PER_BYTE * file_bytes), MAX_SHEET_CELLS)
    if rows * columns > limit:
        raise TooLargeError(
            f"{subject} reaches row {rows:,} and column {_column_letters(columns)}, and a sheet in "
            f"a file of this size may span at most {limit:,} cells. "
            "Delete any stray cells outside the table, or save the table as CSV."
        )


def _column_letters(number: int) -> str:
    """A column's name in a spreadsheet: 1 is A, and 27 is AA."""
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else "") + chr(ord("A") + last)

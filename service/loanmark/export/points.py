"""The points table as a CSV file or a workbook."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import polars as pl
import xlsxwriter

from loanmark.errors import LoanmarkError
from loanmark.readers import writer
from loanmark.scoring.points_table import PointsRow

# Each column's width and number format in a workbook. The cells keep every digit.
_LAYOUT = {
    "column": (22, "General"),
    "label": (24, "General"),
    "values": (30, "General"),
    "points": (10, "0.00"),
    "points_at_end": (15, "0.00"),
    "share_of_loans": (16, "0.0%"),
    "default_rate": (14, "0.0%"),
    "note": (50, "General"),
}


def write_points(path: Path, rows: Sequence[PointsRow]) -> None:
    """Writes the table as CSV or as xlsx, by the ending of the file's name."""
    suffix = path.suffix.lower()
    if suffix == ".csv":
        frame = pl.DataFrame(rows, PointsRow._fields, orient="row", infer_schema_length=None)
        writer.write(path, [frame])
    elif suffix == ".xlsx":
        with writer.replacing(path) as file:
            _write_workbook(file, rows)
    else:
        raise LoanmarkError(f"{path}: name a .csv or an .xlsx file for the points.")


def _write_workbook(file: IO[bytes], rows: Sequence[PointsRow]) -> None:
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Points")
        # Left to itself, the library makes formulas and links of some texts.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(PointsRow._fields):
            width, number_format = _LAYOUT.get(name, (len(name) + 4, "General"))
            cell_format = workbook.add_format({"num_format": number_format})
            sheet.set_column(position, position, width, cell_format)
        sheet.write_row(0, 0, PointsRow._fields, workbook.add_format({"bold": True}))
        for position, row in enumerate(rows, 1):
            sheet.write_row(position, 0, row)

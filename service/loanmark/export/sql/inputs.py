"""The steps that read a table's cells, whatever their types, as the version's inputs.

A blank becomes NULL. A category becomes its name as training spelled it, or `UNSEEN_TEXT`. Numbers
and dates become their input values.
"""

import string
from collections.abc import Iterable

from loanmark.export.sql import syntax
from loanmark.export.sql.syntax import Step, case, double, is_in, number, text
from loanmark.readers.dates import COMPACT
from loanmark.schema.inputs import CategoryInput, DateInput, Input, Inputs, NumberInput
from loanmark.schema.numerals import MISSING_MARKS, Numeral, numbers_among, unit_key
from loanmark.schema.text import canonical

TABLE_ALIAS = "applicants"
UNSEEN_TEXT = "''"
IS_READABLE = f"{syntax.PREFIX}is_readable"

# SQLite stores true and false as numbers, and DuckDB makes booleans of a file's yes and no.
_STORED_BOOLEANS = {
    "true": "1",
    "false": "0",
    "yes": "true",
    "no": "false",
    "t": "true",
    "f": "false",
}
_DIGITS = text(string.digits)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def cell_names(inputs: Inputs) -> list[str]:
    return syntax.column_names("cell", inputs.names)


def input_names(inputs: Inputs) -> dict[str, str]:
    """The name that each input has in the query, once it is read."""
    return dict(zip(inputs.names, syntax.column_names("input", inputs.names)))


def cells_step(inputs: Inputs) -> Step:
    # The alias matters: SQLite would take a quoted name that the table lacks for a text.
    cells = [f"{TABLE_ALIAS}.{syntax.identifier(name)}" for name in inputs.names]
    texts = [f"LOWER(TRIM(COALESCE(CAST({cell} AS VARCHAR), '')))" for cell in cells]
    return Step("cells", "Each cell as text, in lower case.", dict(zip(cell_names(inputs), texts)))


def input_steps(inputs: Inputs, *, has_try_cast: bool) -> list[Step]:
    cells, names = cell_names(inputs), input_names(inputs)
    values = {
        names[column.name]: _value(column, cell, has_try_cast)
        for column, cell in zip(inputs.columns, cells)
    }
    readable = [
        f"({names[column.name]} IS NOT NULL OR {is_in(cell, _blanks(column))})"
        for column, cell in zip(inputs.columns, cells)
        if not isinstance(column, CategoryInput)
    ]
    check = syntax.one_if(syntax.indented("\nAND ".join(readable)).lstrip()) if readable else "1"
    steps = [
        Step("inputs", "The cells as values. A blank is NULL, and a new category is ''.", values)
    ]
    comment = "A row gets no answer if a cell is neither a blank nor a value of its column."
    return [*steps, Step("checked", comment, {IS_READABLE: check})]


def _value(column: Input, cell: str, has_try_cast: bool) -> str:
    if isinstance(column, CategoryInput):
        return _category(column, cell)
    if isinstance(column, DateInput):
        return _date(column, cell)
    return _number(column, cell, has_try_cast)


def _blanks(column: NumberInput | DateInput) -> list[str]:
    """The texts that are blank. A code that is a number may be stored with decimals."""
    return _spellings_with_decimals(sorted(column.blanks))


def _spellings(names: Iterable[str]) -> list[str]:
    """What LOWER may make of these texts. That of SQLite changes only ASCII letters."""
    forms = (
        form
        for name in names
        for form in (
            name.lower(),
            name.translate(_ASCII_LOWER),
            name.upper().translate(_ASCII_LOWER),
            name.capitalize().translate(_ASCII_LOWER),
        )
        if canonical(form) == canonical(name)
    )
    return list(map(text, dict.fromkeys(forms)))


def _spellings_with_decimals(names: Iterable[str]) -> list[str]:
    """The same, with each whole number also as a float or a decimal column gives it."""
    spellings = []
    for name in names:
        endings = ("", ".0", ".00") if _is_whole(name) else ("",)
        spellings += _spellings(name + ending for ending in endings)
    return spellings


def _is_whole(name: str) -> bool:
    return name.isascii() and name.removeprefix("-").isdigit()


def _category(column: CategoryInput, cell: str) -> str:
    listed = set(map(canonical, column.categories))
    blanks = [
        mark
        for mark in [*sorted(MISSING_MARKS), *column.blank_codes]
        if canonical(mark) not in listed
    ]
    branches = [(is_in(cell, _spellings_with_decimals(blanks)), "NULL")]
    for category in column.categories:
        spellings = _spellings_with_decimals([category])
        stored = _STORED_BOOLEANS.get(canonical(category))
        if stored and stored not in listed:
            spellings.append(text(stored))
        branches.append((is_in(cell, spellings), text(category)))
    # Training read 007 as 7.
    for category in filter(str.isdigit, filter(_is_whole, column.categories)):
        branches.append((f"LTRIM({cell}, '0') = {text(category.lstrip('0'))}", text(category)))
    return case(branches, UNSEEN_TEXT)


def _date(column: DateInput, cell: str) -> str:
    digits = f"REPLACE(SUBSTR({cell}, 1, 10), '-', '')"
    has_digits = f"LENGTH({digits}) = 8 AND LTRIM({digits}, {_DIGITS}) = ''"
    is_iso = f"{cell} LIKE '____-__-__%'"
    form = f"({is_iso} OR LENGTH({cell}) = 8)" if column.pattern == COMPACT else is_iso
    return case(
        [(is_in(cell, _blanks(column)), "NULL"), (f"{form} AND {has_digits}", double(digits))]
    )


def _number(column: NumberInput, cell: str, has_try_cast: bool) -> str:
    digits = _without_unit(column, cell)
    if has_try_cast:  # which is several times faster, but also takes "nan" and "inf"
        value = f"TRY_CAST({digits} AS DOUBLE)"
        is_number = f"ABS({value}) < 1e308"
    else:
        value, is_number = double(digits), _is_number(digits)
    if Numeral({}, column.unit).has_word_unit:  # as in "< 1 year"
        bounds = [(f"{cell} LIKE '<%'", "-0.5e0"), (f"{cell} LIKE '>%'", "0.5e0")]
        value += f" + {syntax.one_line_case(bounds, '0')}"
    value = syntax.without(value, numbers_among(column.blank_codes))
    words = [
        (is_in(cell, _spellings([word])), number(code)) for word, code in column.word_codes.items()
    ]
    return double(case([*words, (is_number, value)]))


def _is_number(digits: str) -> str:
    """The test of a text. SQLite would cast any, and keep just the digits that it begins with."""
    exponent = f"RTRIM(LTRIM(LTRIM({digits}, '+-'), '{string.digits}.'), {_DIGITS})"
    tests = [
        f"{exponent} IN ('', 'e', 'e+', 'e-')",
        f"{digits} NOT LIKE '%.%.%'",
        f"RTRIM({digits}, '+-.e') <> ''",
    ]
    return f"\n{syntax.INDENT}AND ".join(tests)


def _without_unit(column: NumberInput, cell: str) -> str:
    """The cell without the unit that its column had in training."""
    if not column.unit:
        return cell
    singular = unit_key(column.unit)
    for unit in dict.fromkeys([f"{singular}s", column.unit.lower(), singular]):
        cell = f"REPLACE({cell}, {text(unit)}, '')"
    marks = " <>+" if Numeral({}, column.unit).has_word_unit else " "
    return f"RTRIM(LTRIM({cell}, '{marks}'), '{marks}')"

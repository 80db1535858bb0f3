"""Tables for people to take away."""

import polars as pl

_BYTE_ORDER_MARK = "\ufeff"


def csv_text(table: pl.DataFrame) -> str:
    """CSV in which no text can be taken for a spreadsheet formula. Excel needs the mark to read it as UTF-8."""
    formula = r"^(\s*[=+\-@]|[\t\r])"
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.replace(formula, "'$1")
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    safe = table.with_columns(text).rename(dict(zip(table.columns, names, strict=True)))
    return _BYTE_ORDER_MARK + safe.write_csv()

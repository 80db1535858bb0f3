"""Tables for people to take away."""

import polars as pl


def csv_text(table: pl.DataFrame) -> str:
    """CSV in which no text can be taken for a spreadsheet formula."""
    formula = r"^(\s*[=+\-@]|[\t\r])"
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.replace(formula, "'$1")
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    return table.with_columns(text).rename(dict(zip(table.columns, names, strict=True))).write_csv()

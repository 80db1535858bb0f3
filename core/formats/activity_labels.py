"""Activity labels and predictions: SoccerNet-GAR's JSON, or a CSV with the columns `id` and `label`."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.actions import ACTIONS, BENCHMARK_TACKLE, Action, Definitions, action_named
from touchline.core.domain.errors import InputError
from touchline.core.domain.remarks import Remark
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.delimited import read_records
from touchline.core.formats.json_file import read_json
from touchline.core.formats.tables import csv_text
from touchline.core.formats.text import first_lines

TIME_COLUMNS = ("seconds", "time_s", "frame", "time")
_LABELS_NAMED = 5
ANSWER_SCHEMA = pl.Schema(
    {"id": pl.String(), "label": pl.String(), "confidence": pl.Float64(), "probabilities": pl.List(pl.Float32)}
)


@dataclass(frozen=True, eq=False)
class Answers:
    """Labels or predictions."""

    table: pl.DataFrame
    """`ANSWER_SCHEMA`. Only `id` is never null; probabilities are in the order of `ACTIONS`."""
    definitions: Definitions | None = None
    """None where the file does not say."""
    simulated: bool = False
    """The windows are of simulated play."""
    provenance: str = ""
    """What the model was trained on."""


def read_answers(path: Path, remark: Remark | None = None) -> Answers:
    """With `remark`, a list of events may serve as labels: its rows that name no action are left out."""
    if path.suffix.lower() == ".json" or "".join(first_lines(path)).lstrip().startswith("{"):
        return answers_of(path, *items_of(path))
    records = read_records(path, ("id", "label"))
    if remark and set(TIME_COLUMNS) & set(records.columns):
        records = only_actions(path, records, remark)
    if len(nameless := records.filter(id="")):
        raise InputError(path, "this row has no ID.", nameless["line"][0])
    cell = (pl.col("confidence") if "confidence" in records.columns else pl.lit("")).replace("", None)
    number = cell.str.replace(",", ".").str.strip_chars_end("% \u00a0").cast(pl.Float64, strict=False)
    records = records.with_columns(
        confidence=number / pl.when(cell.str.ends_with("%")).then(100).otherwise(1), cell=cell
    )
    if len(
        bad := records.filter(pl.col("cell").is_not_null(), ~pl.col("confidence").is_between(0, 1).fill_null(False))
    ):
        raise InputError(path, f"the confidence {bad['cell'][0][:40]!r} is not a number from 0 to 1.", bad["line"][0])
    return Answers(_checked(path, records.with_columns(probabilities=None)))


def items_of(path: Path) -> tuple[dict[str, Any], list[Any]]:
    """A JSON file's content, and its list of items."""
    content = read_json(path)
    if isinstance(content, dict) and isinstance(content.get("data"), list):
        return content, content["data"]
    if isinstance(content, dict) and "videos" in content:
        raise InputError(path, "this is the paper's first release, of whole matches. Use the release of clips.")
    raise InputError(path, 'expected SoccerNet-GAR\'s JSON: an object whose "data" is a list of items.')


def answers_of(path: Path, content: dict[str, Any], data: list[Any]) -> Answers:
    rows = []
    for number, item in enumerate(data, 1):
        try:
            rows.append(_answer(item))
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            form = '{"id": ..., "labels": {"action": {"label": ..., "confidence": 0 to 1}}}'
            raise InputError(path, f'item {number} of "data" is not of the form {form}.') from error
    table = pl.DataFrame(rows, ANSWER_SCHEMA, orient="row").with_columns(line=None)
    notes = content["metadata"] if isinstance(content.get("metadata"), dict) else {}
    assumed = Definitions.BENCHMARK if str(content.get("dataset_name")).startswith("soccernet_gar") else None
    definitions = Definitions(notes["definitions"]) if notes.get("definitions") in list(Definitions) else assumed
    return Answers(_checked(path, table), definitions, notes.get("simulated") is True, str(notes.get("model", "")))


def with_actions(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """Spell the column `label` as in `ACTIONS`, and null where it is empty. Errors name the column `line`."""
    spellings = {text: action_named(text) for text in table["label"].drop_nulls().unique().to_list() if text}
    if unknown := [text for text, action in spellings.items() if action is None]:
        row = table.filter(pl.col("label").is_in(unknown)).row(0, named=True)
        raise InputError(path, f"{row['label'][:40]!r} is not one of {', '.join(ACTIONS)}.", row["line"])
    names = {text: str(action) for text, action in spellings.items()}
    return table.with_columns(pl.col("label").replace_strict(names, default=None, return_dtype=pl.String))


def only_actions(path: Path, events: pl.DataFrame, remark: Remark) -> pl.DataFrame:
    """`with_actions` for a list of events, which may hold fouls and cards too. Those rows are left out."""
    is_action = pl.col("label").is_in([text for text in events["label"].unique() if action_named(text)])
    actions, others = events.filter(is_action), events.filter(~is_action)
    if not len(actions):
        with_actions(path, others)  # Names a label that is not known.
        raise InputError(path, "the file lists no event with a label.")
    if len(others):
        first = others.unique("label", keep="first", maintain_order=True).head(_LABELS_NAMED).select("label", "line")
        examples = ", ".join(f"{label[:40]!r} in line {line}" for label, line in first.rows())
        remark(
            f"{path.name}: left out {len(others):,} of {len(events):,} events, as none of the ten actions ({examples})."
        )
    return with_actions(path, actions)


def write_predictions(path: Path, answers: Answers) -> None:
    """As CSV if so named, else the benchmark's JSON. A column `seconds` is written as each item's time."""
    timed = "seconds" in answers.table.columns
    if path.suffix.lower() == ".csv":
        columns = ["id", "label", pl.col("confidence").round(4), *[pl.col("seconds").round(3)] * timed]
        text = csv_text(answers.table.select(columns))
    else:
        metadata = {"type": "predictions", "definitions": answers.definitions, "model": answers.provenance}
        data = [_prediction(row) for row in answers.table.iter_rows(named=True)]
        text = benchmark_json(data, metadata=metadata | {"simulated": answers.simulated})
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def benchmark_json(data: list[dict[str, Any]], **fields: Any) -> str:
    heading = {"version": "2.0", "task": "action_classification", "date": date.today().isoformat()}
    return json.dumps(heading | fields | {"data": data})


def benchmark_name(action: str) -> str:
    return BENCHMARK_TACKLE if action == Action.TACKLE else action


def _prediction(row: dict[str, Any]) -> dict[str, Any]:
    action = {"label": benchmark_name(row["label"]), "confidence": round(row["confidence"], 4)}
    action["probabilities"] = {name: round(p, 4) for name, p in zip(ACTIONS, row["probabilities"], strict=True)}
    when = {} if row.get("seconds") is None else {"metadata": {"position_ms": round(1000 * row["seconds"])}}
    return {"id": row["id"], "labels": {"action": action}} | when


def _answer(item: Any) -> tuple[str, str | None, float | None, list[float] | None]:
    action = (item.get("labels") or {}).get("action") or {}
    label, confidence, shares = action.get("label"), action.get("confidence"), action.get("probabilities", {})
    known = isinstance(shares, dict) and shares.keys() == set(ACTIONS)
    probabilities = [float(shares[name]) for name in ACTIONS] if known else None
    confidence = None if confidence is None else float(confidence)
    if not isinstance(item["id"], str | int) or not all(0 <= p <= 1 for p in [confidence or 0, *(probabilities or [])]):
        raise ValueError
    # Encoding refuses the halves of surrogate pairs that JSON allows.
    return (
        str(item["id"]).encode().decode(),
        None if label is None else str(label).encode().decode(),
        confidence,
        probabilities,
    )


def _checked(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    if not len(table):
        raise InputError(path, "the file lists no windows.")
    if len(repeated := table.filter(~pl.col("id").is_first_distinct())):
        raise InputError(path, f"the ID {repeated['id'][0][:60]!r} appears twice.", repeated["line"][0])
    return with_actions(path, table).select(pl.col(name).cast(dtype) for name, dtype in ANSWER_SCHEMA.items())

"""Where a tracker fails, and where it differs from another."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from touchline.core.formats.result_sets import listed
from touchline.core.metrics.mot import Outcome, Tally
from touchline.core.metrics.mot.attributes import ATTRIBUTES
from touchline.core.metrics.mot.errors import CAUSE_RULES
from touchline.core.workspace import leaderboard
from touchline.core.workspace.coverage import frames_in, on_same_frames, shortfall
from touchline.core.workspace.leaderboard import THIN_CELL, Cell
from touchline.core.workspace.scores import RunScore
from touchline.dashboard.widgets.address import dependent_value
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.errors.columns import COUNTED, change_columns, column_of, columns, outcome_behind
from touchline.dashboard.widgets.errors.focus import CAUSE, FIXED, INTRODUCED, Focus, Study, adjust, compared, look_at
from touchline.dashboard.widgets.errors.views import score_in_job, too_long_to_wait
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_COLUMNS = ("GT_Dets", "HOTA", "MOTA", "IDF1", "IDSW", "FN", "FP")
_DIFFICULTY, _DEGRADED = "Difficulty", "Degraded video"
_TINT = "Click a number for its moments. A stronger tint means more errors for each true box."
_FALSE_BOXES = "A box's length is its longer side. False boxes are judged alike, apart from the person they lie on."
_GAINS = "Click a green gain for the errors fixed, or a red loss for those introduced."


def show_breakdowns(study: Study, focus: Focus) -> None:
    name, splits = _pick_group(study.scores, "breakdown", degraded=bool(study.entry.degraded))
    rows = _condition_rows(study) if name == _DEGRADED else [row for by in splits for row in _rows(study, by)]

    def clicked(key: str, column: str) -> None:
        by, _, cell = key.partition("\n")
        look_at(by=by, cell=cell, show=outcome_behind(column))
        if by == "condition":
            adjust(condition=cell)

    selected = None if focus.change else (f"{focus.by}\n{focus.cell}", column_of(focus.show))
    click_table(name, columns(_COLUMNS, tinted=True), rows, "breakdown", clicked, selected, caption=_TINT)
    _rules(name)
    _causes(study, focus)


def show_comparison(study: Study, focus: Focus) -> None:
    if not (rivals := study.rivals()):
        st.caption(
            "Track these clips with a second tracker, or import one's results in the Library, to compare the two."
        )
        return
    versus = st.selectbox(
        f"{plain(study.entry.name)} against",
        rivals,
        format_func=lambda entry: rivals[entry].name,
        width=300,
        **dependent_value("versus", rivals, dependents=("change", "by", "cell", "show", "moment")),
    )
    adjust(versus=versus)
    own, others = compared(study, replace(focus, versus=versus))
    if not own:
        st.caption("The two have no frame of any clip in common.")
        return
    if waiting := too_long_to_wait(own, others):
        score_in_job(waiting, focus)
        return
    if frames_in(own) < max(frames_in(entry.scores) for entry in (study.entry, rivals[versus])):
        st.caption(f":material/info: Both are scored here on the {counted(frames_in(own), 'frame')} that they share.")
    changes = {FIXED: leaderboard.only_in(others, own), INTRODUCED: leaderboard.only_in(own, others)}
    rows = [
        Row(
            change,
            f"Errors {change}",
            {name: errors.filter(outcome=each.value).height for name, each in COUNTED.items()},
        )
        for change, errors in changes.items()
    ]
    click_table(
        f"On {counted(len(own), 'shared clip')}",
        columns(list(COUNTED)),
        rows,
        "changes",
        lambda change, column: look_at(change=change, show=outcome_behind(column)),
        None if focus.by else (focus.change, column_of(focus.show)),
        caption="Each plays with both trackers' boxes on one video.",
    )
    name, splits = _pick_group(own, "compared", degraded=False)
    rows = [row for by in splits for row in _differences(own, others, by)]

    def clicked(key: str, column: str) -> None:
        by, _, cell = key.partition("\n")
        change = next(row for row in rows if row.key == key).values[column if column in _COLUMNS[1:] else "HOTA"] or 0
        gain = change < 0 if column in COUNTED else change > 0
        look_at(change=FIXED if gain else INTRODUCED, by=by, cell=cell, show=outcome_behind(column))

    selected = (f"{focus.by}\n{focus.cell}", column_of(focus.show)) if focus.change else None
    click_table(
        f"Change by {name.lower()}", change_columns(_COLUMNS), rows, "differences", clicked, selected, caption=_GAINS
    )
    _rules(name)


def _pick_group(scores: Sequence[RunScore], key: str, degraded: bool) -> tuple[str, list[str]]:
    groups = {_DIFFICULTY: list(ATTRIBUTES)}
    groups |= {leaderboard.BREAKDOWNS[by]: [by] for by in ("kind", "team", "clip", "sport", "view", "dataset")}
    if tags := leaderboard.tag_breakdowns(scores):
        groups["Visibility"] = tags
    if degraded:
        groups[_DEGRADED] = ["condition"]
    linked = next((name for name, splits in groups.items() if Focus.read().by in splits), _DIFFICULTY)
    bound = dependent_value(key, groups, linked)
    name = st.pills("Break down by", list(groups), required=True, label_visibility="collapsed", **bound)
    return name, groups[name]


def _rows(study: Study, by: str) -> list[Row]:
    cells = leaderboard.breakdown(study.scores, by)
    rows = [_row(cell, cell.tally.summary(), first=cell is cells[0]) for cell in cells]
    if by != "clip":
        return rows
    parts = {score.clip.id: shortfall([score], [score.clip]) for score in study.scores}
    rows = [replace(row, note=parts[cell.key] or row.note) for row, cell in zip(rows, cells, strict=True)]
    return sorted(rows, key=lambda row: row.values["HOTA"] or 0)


def _condition_rows(study: Study) -> list[Row]:
    """Conditions that were run on the same frames stand together. Where there are others, each says its own."""

    def scores_of(cell: Cell) -> list[RunScore]:
        return [score for score in study.entry.degraded if score.run.condition == cell.key]

    groups = on_same_frames(leaderboard.breakdown(study.entry.degraded, "condition"), scores_of)
    rows = []
    for cells in groups:
        scores = scores_of(cells[0])
        note = f"{counted(frames_in(scores), 'frame')} of {listed([score.clip.name for score in scores], 2)}"
        found = [_row(cell, cell.tally.summary(), first=cell is cells[0]) for cell in cells]
        rows += [replace(row, note=note) for row in found] if len(groups) > 1 else found
    return rows


def _row(cell: Cell, values: dict[str, float], first: bool) -> Row:
    boxes = values["GT_Dets"]
    shown = {name: value if boxes or name in (*COUNTED, "GT_Dets") else None for name, value in values.items()}
    rule = ATTRIBUTES[cell.by].rule if cell.by in ATTRIBUTES and cell.key == "true" else ""
    note = "too few boxes to trust" if 0 < boxes < THIN_CELL else ""
    return Row(f"{cell.by}\n{cell.key}", cell.label, shown, note, rule, max(1, boxes), first, boxes < THIN_CELL)


def _differences(own: Sequence[RunScore], others: Sequence[RunScore], by: str) -> list[Row]:
    now, before = ({cell.key: cell for cell in leaderboard.breakdown(scores, by)} for scores in (own, others))
    rows: list[Row] = []
    for key, cell in (now | before).items():
        new, old = ((side[key].tally if key in side else Tally()).summary() for side in (now, before))
        changes = {name: new[name] - old[name] for name in _COLUMNS} | {"GT_Dets": new["GT_Dets"]}
        rows.append(_row(cell, changes, first=not rows))
    return rows


def _causes(study: Study, focus: Focus) -> None:
    causes = leaderboard.errors_of(study.scores)["cause"].drop_nulls()
    if causes.is_empty():
        return
    counts = {cause: int((causes == cause.value).sum()) for cause in CAUSE_RULES}
    rows = [
        Row(cause, cause, {"share": 100 * count / len(causes), "IDSW": count}, meaning=CAUSE_RULES[cause])
        for cause, count in counts.items()
    ]
    click_table(
        "Likely cause of a switch",
        [Column("share", "Share, %", bar=True), *columns(["IDSW"])],
        rows,
        "causes",
        lambda cause, _: look_at(by=CAUSE, cell=cause, show=Outcome.SWITCH),
        (focus.cell, "IDSW") if focus.by == CAUSE else None,
        caption="Point at a cause for its rule.",
    )


def _rules(name: str) -> None:
    if name == _DIFFICULTY:
        with st.expander("Thresholds", type="compact"):
            rules = [f"**{each.label}.** {each.rule}" for each in ATTRIBUTES.values()]
            st.caption("  \n".join([*rules, _FALSE_BOXES]))

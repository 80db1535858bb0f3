"""Where a tracker fails, and where it differs from another."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.metrics.mot import Outcome, Tally
from touchline.core.metrics.mot.attributes import ATTRIBUTES
from touchline.core.metrics.mot.errors import CAUSE_RULES
from touchline.core.workspace import leaderboard
from touchline.core.workspace.leaderboard import THIN_CELL, Cell
from touchline.core.workspace.scores import RunScore
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.errors.columns import COUNTED, change_columns, column_of, columns, outcome_behind
from touchline.dashboard.widgets.errors.focus import CAUSE, FIXED, INTRODUCED, Focus, Study, look_at
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_COLUMNS = ("GT_Dets", "HOTA", "MOTA", "IDF1", "IDSW", "FN", "FP")
_DIFFICULTY, _DEGRADED = "Difficulty", "Degraded video"
_TINT = "Click a number for its moments. A stronger tint means more errors for each true box."
_FALSE_BOXES = "A box's length is its longer side. False boxes are judged alike, apart from the person they lie on."
_GAINS = "Click a green gain for the errors fixed, or a red loss for those introduced."


def show_breakdowns(study: Study, focus: Focus) -> None:
    name, splits = _pick_group(study.scores, "breakdown", degraded=bool(study.entry.degraded))
    scores = study.entry.degraded if name == _DEGRADED else study.scores
    rows = []
    for by in splits:
        cells = leaderboard.breakdown(scores, by)
        found = [_row(cell, cell.tally.summary(), first=cell is cells[0]) for cell in cells]
        rows += sorted(found, key=lambda row: row.values["HOTA"] or 0) if by == "clip" else found

    def clicked(key: str, column: str) -> None:
        by, _, cell = key.partition("\n")
        look_at(by=by, cell=cell, show=outcome_behind(column))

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
    names = list(rivals)
    versus = focus.versus if focus.versus in rivals else names[0]
    st.session_state["versus"] = versus
    st.selectbox(
        f"{plain(study.entry.name)} against",
        names,
        key="versus",
        on_change=lambda: look_at(versus=st.session_state["versus"]),
        width=300,
    )
    own, others = leaderboard.paired(study.entry, rivals[versus])
    if not own:
        st.caption("The two were not run on the same frames of any clip.")
        return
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
        lambda change, column: look_at(versus=versus, change=change, show=outcome_behind(column)),
        None if focus.by else (focus.change, column_of(focus.show)),
        caption="Each plays with both trackers' boxes on one video.",
    )
    name, splits = _pick_group(own, "compared", degraded=False)
    rows = [row for by in splits for row in _differences(own, others, by)]

    def clicked(key: str, column: str) -> None:
        by, _, cell = key.partition("\n")
        change = next(row for row in rows if row.key == key).values[column if column in _COLUMNS[1:] else "HOTA"] or 0
        gain = change < 0 if column in COUNTED else change > 0
        look_at(versus=versus, change=FIXED if gain else INTRODUCED, by=by, cell=cell, show=outcome_behind(column))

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
    if st.session_state.get(f"{key}-by") not in groups:
        linked = (name for name, splits in groups.items() if Focus.read().by in splits)
        st.session_state[f"{key}-by"] = next(linked, _DIFFICULTY)
    name = st.pills("Break down by", list(groups), required=True, key=f"{key}-by", label_visibility="collapsed")
    return name or _DIFFICULTY, groups[name or _DIFFICULTY]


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

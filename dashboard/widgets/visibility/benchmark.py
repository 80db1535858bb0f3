"""Trackers compared on a dataset: overall, by attribute and scenario, and sequence by sequence."""

from collections import Counter

import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.domain.visibility import ATTRIBUTES, SCENARIOS
from touchline.core.following import published
from touchline.core.metrics.sot import METRICS
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.sot_scores import Benchmark, benchmark, trials
from touchline.dashboard.charts import visibility as charts
from touchline.dashboard.charts.theme import series_colour
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, player_state
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.files import path_field
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import empty_state, plain
from touchline.dashboard.widgets.visibility.viewer import METRIC_COLUMNS, METRIC_TITLES, play_followed, replay

_TASK, _PLAYER = "add_sot", "benchmark-player"
_MOST_TRACKERS = 7
_PLOT_TITLES = {"success": "Success", "precision": "Precision", "normalized_precision": "Normalised precision"}


def show_benchmark() -> None:
    datasets = trials(workspace())
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    show_jobs([_TASK])
    if not datasets:
        _add_button(bar)
        how = "Press **Add data** for AVisT, OTB or LaSOT and trackers' results, or follow a labelled target."
        empty_state("No results to compare yet", how, None)
        _published({}, {})
        return
    with bar:
        names = sorted(datasets, key=lambda name: ("simulated" in name, -len(datasets[name])))
        dataset = st.selectbox(
            "Dataset",
            names,
            index=_asked_index("dataset", names),
            width=280,
            key="sot-dataset",
            on_change=_choose_dataset,
        )
        coverage = Counter(name for trial in datasets[dataset] for name in trial.runs)
        widest = [name for name, count in coverage.most_common(_MOST_TRACKERS) if count == max(coverage.values())]
        trackers = st.multiselect(
            "Trackers",
            sorted(coverage),
            sorted(widest),
            key=f"sot-trackers-{dataset}-{sorted(coverage)}",
            max_selections=_MOST_TRACKERS,
            help="They are compared on the sequences that all of them have run.",
        )
        metric = st.selectbox("Metric", METRICS, format_func=METRIC_TITLES.__getitem__, width=170)
    _add_button(bar)
    if not trackers or not (scores := benchmark(workspace(), datasets[dataset], trackers)).trials:
        st.info("Choose trackers that have at least one sequence in common.", icon=":material/info:")
        return
    colours = {name: series_colour(index) for index, name in enumerate(trackers)}
    _overall(scores, colours, len(datasets[dataset]))
    _breakdown(scores, colours, metric)
    _sequences(scores, colours, metric)
    whole_avist = "avist" in dataset.lower() and len(scores.trials) == published.SEQUENCES
    own = {name: curves.scores()["AUC"] for name, curves in scores.overall().items()}
    _published(own if whole_avist else {}, colours)


def _asked_index(name: str, options: list[str]) -> int:
    return options.index(st.query_params[name]) if st.query_params.get(name) in options else 0


def _choose_dataset() -> None:
    st.query_params["dataset"] = st.session_state["sot-dataset"]
    _focus()


def _focus(label: str = "", tracker: str = "", sequence: str = "") -> None:
    """What is listed and played lives in the address, so that it can be sent to someone."""
    for name, value in {"label": label, "tracker": tracker, "sequence": sequence}.items():
        if value:
            st.query_params[name] = value
        else:
            st.query_params.pop(name, None)
    if tracker:
        replay(_PLAYER)


def _overall(scores: Benchmark, colours: dict[str, str], known: int) -> None:
    overall = scores.overall()
    rows = [Row(name, name, curves.scores()) for name, curves in overall.items()]
    count = f"{len(scores.trials)} of {known}" if len(scores.trials) < known else str(known)
    caption = f"One-pass evaluation in percent. Sequences: {count}. Point at a heading for its meaning."
    click_table("Tracker", METRIC_COLUMNS, rows, "sot-overall", lambda name, _: _focus(tracker=name), caption=caption)
    for column, (plot, title) in zip(st.columns(3), _PLOT_TITLES.items(), strict=True):
        with column:
            st.markdown(f"**{title}**", help=METRICS[charts.PLOTS[plot][0]])
            show_chart(charts.threshold_plot(overall, plot, colours), f"sot-{plot}")


def _breakdown(scores: Benchmark, colours: dict[str, str], metric: str) -> None:
    kinds = {"By attribute": scores.attributes, "By scenario": scores.scenarios}
    kinds = {kind: labels for kind, labels in kinds.items() if any(labels.values())}
    if not kinds:
        st.info(
            "For a breakdown, add attribute files under **Add data**, or tag clips under **Follow**.",
            icon=":material/sell:",
        )
        return
    kind = st.segmented_control(
        "Breakdown", kinds, default=next(iter(kinds)), required=True, label_visibility="collapsed"
    )
    grouped = scores.grouped(kinds[kind])
    groups = {name: grouped[name] for name in scores.overall()}
    order = {name: place for place, name in enumerate(dict.fromkeys([*ATTRIBUTES, *SCENARIOS]))}
    labels = sorted(next(iter(groups.values())), key=lambda name: (order.get(name, len(order)), name))
    heat_map, radar = st.columns(2)
    with heat_map:
        show_chart(
            charts.label_heat_map(groups, labels, metric),
            "sot-heat-map",
            lambda cell: _focus(labels[int(cell[0])], list(groups)[int(cell[1])]),
        )
        st.caption(f"{METRIC_TITLES[metric]}, with each row's number of sequences. Click a cell to list them below.")
    with radar:
        if len(labels) >= 3:
            show_chart(charts.label_radar(groups, labels, metric, colours), "sot-radar")


def _sequences(scores: Benchmark, colours: dict[str, str], metric: str) -> None:
    trackers = list(scores.overall())
    tracker, label = trackers[_asked_index("tracker", trackers)], st.query_params.get("label", "")
    if not (keys := scores.carrying(label)):
        keys, label = list(scores.trials), ""
    values = {key: {name: scores.curves[name][key].scores()[metric] for name in trackers} for key in keys}
    keys.sort(key=lambda key: values[key][tracker])
    place = _asked_index("sequence", keys)
    if step := player_state(_PLAYER).step:
        place = (place + step) % len(keys)
        _focus(label, tracker, keys[place])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(label or 'All sequences')}: worst first for {plain(tracker)}**", width="content")
        if label:
            st.button("Show all", type="tertiary", on_click=_focus, args=["", tracker])
    table, player = st.columns([2, 3], gap="medium")
    with table:
        rows = []
        for key in keys:
            trial, loss = scores.trials[key], scores.first_losses[tracker][key]
            lost = [] if loss is None else [f"lost at {clock(loss / trial.clip.fps)}"]
            rows.append(Row(key, trial.clip.title, values[key], ", ".join([*trial.details, *lost])))
        columns = [Column(name, name, f"{METRIC_TITLES[metric]} of {name}", 1) for name in trackers]
        click_table(
            "Sequence",
            columns,
            rows,
            "sot-sequences",
            lambda key, name: _focus(label, name or tracker, key),
            (keys[place], tracker),
            height=520,
        )
    with player:
        trial = scores.trials[keys[place]]
        runs = [trial.runs[name][0] for name in sorted(trackers, key=lambda name: name != tracker)]
        play_followed(trial.clip, runs, colours, _PLAYER, play="sequence" in st.query_params, actions=STEPS, height=380)
        if not trial.clip.source:
            st.caption("This sequence was added without its frames, so only the boxes are shown.")


def _published(own: dict[str, float], colours: dict[str, str]) -> None:
    bars, notes = st.columns([3, 2], gap="medium", vertical_alignment="center")
    with bars:
        st.markdown("**Published on AVisT, for reference**")
        show_chart(charts.published_bars(own, colours), "sot-published")
    with notes:
        by_attribute = "\n".join(
            f"- {attribute}: {', '.join(f'{name} {auc}' for name, auc in aucs.items())}"
            for attribute, aucs in published.ATTRIBUTE_AUC.items()
        )
        st.caption(
            f"As their authors report them, on AVisT's {published.SEQUENCES} sequences. Your trackers join the chart "
            f"once they have results for all of those.\n\nAUC by attribute, where the paper gives it:\n{by_attribute}"
        )


def _add_button(bar: st.delta_generator.DeltaGenerator) -> None:
    if bar.button("Add data", icon=":material/add:"):
        _add_dialog()


@st.dialog("Add a benchmark or results")
def _add_dialog() -> None:
    st.caption("Fill in any of these. Files are read where they lie, and frames are not needed for scores.")
    where = "In pytracking's repository, under pytracking/evaluation/dataset_attribute_specs."
    paths = {
        "dataset": path_field("Dataset folder", "sot-dataset-path", "AVisT, OTB or LaSOT, as it was downloaded."),
        "attributes": path_field("Attribute file", "sot-attributes-path", f"Such as avist_attributes.json. {where}"),
        "scenarios": path_field("Scenario file", "sot-scenarios-path", f"avist_scenarios.json. {where}"),
        "results": path_field("Results folder", "sot-results-path", "One tracker's folder, or a folder of those."),
    }
    name = st.text_input("Tracker's name", placeholder="The folder's name", max_chars=60)
    given = {kind: str(path) for kind, path in paths.items() if path}
    if st.button("Add", type="primary", disabled=not given):
        workspace().jobs.submit(_TASK, "Add benchmark data", {"paths": given, "name": name.strip()}, lane=Lane.LIBRARY)
        st.rerun()

"""Trackers compared on a dataset: overall, by attribute and scenario, and sequence by sequence."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.domain.visibility import ATTRIBUTES, SCENARIOS
from touchline.core.following import published
from touchline.core.formats.result_sets import listed
from touchline.core.metrics.sot import METRICS
from touchline.core.workspace.entry_names import find_entry
from touchline.core.workspace.sot_scores import Benchmark, Trial, benchmark, trials
from touchline.dashboard.charts import visibility as charts
from touchline.dashboard.charts.theme import series_colour
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, player_state
from touchline.dashboard.widgets.address import (
    asked_choice,
    bound_choice,
    dependent_value,
    link_is_stale,
    set_address,
    url_value,
    url_values,
)
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.entry_controls import entry_controls
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import empty_state, plain
from touchline.dashboard.widgets.visibility.add_data import add_button, show_additions
from touchline.dashboard.widgets.visibility.viewer import METRIC_COLUMNS, METRIC_TITLES, play_followed, replay

_PLAYER = "benchmark-player"
_FOCUS = ("label", "tracker", "sequence")
_MOST_TRACKERS = 7
_PLOT_TITLES = {"success": "Success", "precision": "Precision", "normalized_precision": "Normalised precision"}


@dataclass(frozen=True)
class Compared:
    """The chosen trackers, each by its name."""

    scores: Benchmark
    entries: dict[str, str]
    colours: dict[str, str]
    tracker: str
    """The one whose sequences are listed."""
    metric: str

    def focus(self, label: str = "", tracker: str = "", sequence: str = "") -> None:
        """What is listed and played lives in the address, so that it can be sent to someone."""
        set_address(label=label, tracker=self.entries[tracker], sequence=sequence)
        replay(_PLAYER)


def show_benchmark() -> None:
    datasets = trials(workspace())
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    show_additions()
    if not datasets:
        if "dataset" in st.query_params:
            link_is_stale("dataset", ("trackers", *_FOCUS))
        add_button(bar)
        how = "Press **Add data** for AVisT, OTB or LaSOT and trackers' results, or follow a labelled target."
        empty_state("No results to compare yet", how, None)
        _published({}, {})
        return
    with bar:
        names = sorted(datasets, key=lambda name: (datasets[name][0].is_set_apart, -len(datasets[name])))
        dataset = bound_choice("Dataset", "dataset", {name: name for name in names}, ("trackers", *_FOCUS), 280)
        pool = datasets[dataset]
        entries = _pick_trackers(pool)
        metric = st.selectbox(
            "Metric", METRICS, format_func=METRIC_TITLES.__getitem__, width=170, **url_value("score", METRICS)
        )
    add_button(bar)
    with st.spinner("Scoring"):
        scores = benchmark(workspace(), pool, list(entries))
    if not scores.trials:
        st.info("Choose trackers that have at least one sequence in common.", icon=":material/info:")
        _gaps(pool, entries)
        return
    asked = asked_choice("tracker", entries.values(), ["sequence"])
    tracker = next((name for name, entry in entries.items() if entry == asked), next(iter(scores.overall())))
    colours = {name: series_colour(index) for index, name in enumerate(entries)}
    compared = Compared(scores, entries, colours, tracker, metric)
    _overall(compared, pool)
    _breakdown(compared)
    with contained():
        _sequences(compared)
    whole_avist = "avist" in dataset.lower() and len(scores.trials) == published.SEQUENCES and not pool[0].is_set_apart
    own = {name: curves.scores()["AUC"] for name, curves in scores.overall().items()}
    _published(own if whole_avist else {}, colours)


def _pick_trackers(pool: list[Trial]) -> dict[str, str]:
    """Their entries by name. By default the one with the most sequences, and all that have those too."""
    names = {runs[0].entry: name for trial in pool for name, runs in trial.runs.items()}
    names = dict(sorted(names.items(), key=lambda item: item[1].casefold()))
    keys = {entry: {trial.key for trial in pool if name in trial.runs} for entry, name in names.items()}
    most = max(keys.values(), key=len)
    default = [entry for entry in names if keys[entry] == most][:_MOST_TRACKERS]
    if linked := find_entry(st.query_params.get("tracker", ""), names):
        set_address(tracker=linked)
        default = default if linked in default else [*default[: _MOST_TRACKERS - 1], linked]
    if len(st.query_params.get_all("trackers")) > _MOST_TRACKERS:
        link_is_stale("trackers")
    chosen = st.multiselect(
        "Trackers",
        names,
        format_func=names.__getitem__,
        max_selections=_MOST_TRACKERS,
        help="They are compared on the sequences that all of them have run.",
        **url_values("trackers", names, default),
    )
    return {names[entry]: entry for entry in chosen}


def _gaps(pool: list[Trial], chosen: Mapping[str, str]) -> None:
    """Name every tracker that is not compared, and every sequence that one lacks."""
    for name in sorted({name for trial in pool for name in trial.runs}, key=str.casefold):
        repeats = Counter(len(trial.runs[name]) for trial in pool if name in trial.runs)
        lacking = [trial.clip.name for trial in pool if name not in trial.runs]
        fewer = [trial.clip.name for trial in pool if 0 < len(trial.runs.get(name, [])) < max(repeats)]
        remarks = {
            "is not among the chosen trackers": name not in chosen,
            f"has no result for {len(lacking)} of {len(pool)} sequences ({listed(lacking, 5)})": lacking,
            f"has fewer repeated runs on {listed(fewer, 5)}": fewer,
        }
        if said := " and ".join(words for words, holds in remarks.items() if holds):
            st.caption(f":material/info: {plain(f'{name} {said}.')}")


def _overall(compared: Compared, pool: list[Trial]) -> None:
    scores, colours, tracker = compared.scores, compared.colours, compared.tracker
    overall = scores.overall()
    rows = [Row(name, name, curves.scores()) for name, curves in overall.items()]
    count = f"{len(scores.trials)} of {len(pool)}" if len(scores.trials) < len(pool) else str(len(pool))
    caption = f"One-pass evaluation in percent. Sequences: {count}. Point at a heading for its meaning."
    click_table(
        "Tracker",
        METRIC_COLUMNS,
        rows,
        "sot-overall",
        lambda name, _: compared.focus(tracker=name),
        (tracker, ""),
        caption=caption,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            _gaps(pool, compared.entries)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.markdown(f"**{plain(tracker)}**", width="content")
            entry_controls(compared.entries[tracker], tracker)
    for column, (plot, title) in zip(st.columns(3), _PLOT_TITLES.items(), strict=True):
        with column:
            st.markdown(f"**{title}**", help=METRICS[charts.PLOTS[plot][0]])
            show_chart(charts.threshold_plot(overall, plot, colours), f"sot-{plot}")


def _breakdown(compared: Compared) -> None:
    scores, colours, metric = compared.scores, compared.colours, compared.metric
    kinds = {"By attribute": scores.attributes, "By scenario": scores.scenarios}
    kinds = {kind: labels for kind, labels in kinds.items() if any(labels.values())}
    if not kinds:
        st.info(
            "For a breakdown, add attribute files under **Add data**, or tag clips under **Follow**.",
            icon=":material/sell:",
        )
        return
    bound = dependent_value("breakdown", kinds)
    kind = st.segmented_control("Breakdown", kinds, required=True, label_visibility="collapsed", **bound)
    grouped = scores.grouped(kinds[kind])
    groups = {name: grouped[name] for name in scores.overall()}
    order = {name: place for place, name in enumerate(dict.fromkeys([*ATTRIBUTES, *SCENARIOS]))}
    labels = sorted(next(iter(groups.values())), key=lambda name: (order.get(name, len(order)), name))
    heat_map, radar = st.columns(2)
    with heat_map:
        show_chart(
            charts.label_heat_map(groups, labels, metric, (st.query_params.get("label", ""), compared.tracker)),
            "sot-heat-map",
            lambda cell: compared.focus(labels[int(cell[0])], list(groups)[int(cell[1])]),
        )
        st.caption(f"{METRIC_TITLES[metric]}, with each row's number of sequences. Click a cell to list them below.")
    with radar:
        if len(labels) >= 3:
            show_chart(charts.label_radar(groups, labels, metric, colours), "sot-radar")


def _sequences(compared: Compared) -> None:
    scores, tracker, metric = compared.scores, compared.tracker, compared.metric
    trackers = list(scores.overall())
    labels = {label for kind in (scores.attributes, scores.scenarios) for own in kind.values() for label in own}
    label = asked_choice("label", labels)
    keys = scores.carrying(label) if label else list(scores.trials)
    values = {key: {name: scores.curves[name][key].scores()[metric] for name in trackers} for key in keys}
    keys.sort(key=lambda key: values[key][tracker])
    place = keys.index(asked_choice("sequence", keys) or keys[0])
    if step := player_state(_PLAYER).step:
        place = (place + step) % len(keys)
        compared.focus(label, tracker, keys[place])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(label or 'All sequences')}: worst first for {plain(tracker)}**", width="content")
        if label:
            st.button("Show all", type="tertiary", on_click=compared.focus, args=["", tracker])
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
            lambda key, name: compared.focus(label, name or tracker, key),
            (keys[place], tracker),
            height=520,
        )
    with player:
        trial = scores.trials[keys[place]]
        runs = {name: trial.runs[name][0] for name in sorted(trackers, key=lambda name: name != tracker)}
        play = "sequence" in st.query_params
        play_followed(trial.clip, runs, compared.colours, _PLAYER, play=play, actions=STEPS, height=380)
        for note in runs[tracker].notes:
            st.caption(plain(note))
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

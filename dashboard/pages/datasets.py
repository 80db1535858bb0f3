"""TeamTrack's dataset statistics for any labelled clips."""

import streamlit as st

from touchline.core.workspace.datasets import labelled
from touchline.core.workspace.leaderboard import labelled_clips
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets import dataset_views as views
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.dataset_examples import LISTED, show_examples
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import empty_state, header
from touchline.dashboard.widgets.workbench import figures_and_player, is_worth_a_job, pick_clips, wait_for

top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    header("Datasets", "How large, how fast and how alike the labelled people are.")

boxed = [clip for clip in labelled_clips(workspace()) if clip.width]
if not boxed:
    empty_state("No labelled clips yet", "Add a dataset such as TeamTrack, or attach ground truth to a clip.")
    st.stop()

with top:
    chosen = labelled(workspace(), pick_clips(boxed, "datasets"))
    bound = url_value("by", views.GROUPINGS, dependents=LISTED)
    grouping = st.segmented_control("Group by", list(views.GROUPINGS), required=True, **bound)

waiting = [each for each in chosen if not each.has_statistics]
if is_worth_a_job(sum(each.clip.frame_count for each in waiting)):
    params = {"clips": [each.clip.id for each in waiting], "appearance": False, "keys": [each.key for each in waiting]}
    wait_for("describe_clips", "Work out the statistics", params)
    st.stop()

clips = [each for each in chosen if each.statistics().boxes]
if not clips:
    empty_state("No labelled people here", "Choose clips whose ground truth has boxes.", None)
    st.stop()

groups = views.grouped(clips, grouping)
figures, player = figures_and_player()
with figures:
    views.show_table(groups, grouping)
    st.subheader("Box sizes", anchor=False)
    views.show_sizes(groups)
    st.subheader("Appearance", anchor=False)
    with contained():
        views.show_appearance(clips)
with player:
    show_examples(clips, groups)

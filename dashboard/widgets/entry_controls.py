"""Renaming and deleting a tracker's entry, where it is ranked."""

from functools import partial

from touchline.core.workspace.entries import entry_deletion, rename_entry
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.renaming import rename_button


def entry_controls(entry: str, name: str) -> None:
    rename_button(name, entry, partial(rename_entry, workspace(), entry), hint="The name changes on every clip.")
    delete_button(entry_deletion(workspace(), entry), entry)

"""Moments that the user marked in a clip."""

from pydantic import BaseModel, Field

from touchline.core.domain.clip import new_id
from touchline.core.workspace.store import Workspace

_DOCUMENT = "bookmarks"


class Bookmark(BaseModel, frozen=True):
    id: str = Field(default_factory=new_id)
    frame: int
    label: str
    note: str = ""


class _Bookmarks(BaseModel):
    items: list[Bookmark] = []


def bookmarks(workspace: Workspace, clip_id: str) -> list[Bookmark]:
    """In time order."""
    return sorted(workspace.documents.get(clip_id, _DOCUMENT, _Bookmarks).items, key=lambda mark: mark.frame)


def add_bookmark(workspace: Workspace, clip_id: str, bookmark: Bookmark) -> None:
    workspace.documents.update(clip_id, _DOCUMENT, _Bookmarks, lambda kept: _Bookmarks(items=[*kept.items, bookmark]))


def delete_bookmark(workspace: Workspace, clip_id: str, bookmark_id: str) -> None:
    def without(kept: _Bookmarks) -> _Bookmarks:
        return _Bookmarks(items=[mark for mark in kept.items if mark.id != bookmark_id])

    workspace.documents.update(clip_id, _DOCUMENT, _Bookmarks, without)

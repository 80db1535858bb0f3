"""Moments that the user marked in a clip."""

from pydantic import BaseModel, Field

from touchline.core.domain.clip import new_id
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion, Item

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


def bookmark_deletion(clip_id: str, bookmark: Bookmark) -> Deletion:
    item = Item(owner=clip_id, name=_DOCUMENT, field="items", having={"id": bookmark.id})
    return Deletion(title=f"the bookmark {bookmark.label}", items=(item,))

"""Small state that changes: edits, names, bookmarks, calibrations. A document is deleted with its owner."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from touchline.core.domain.clip import new_id
from touchline.core.workspace.catalogue import Catalogue

Model = TypeVar("Model", bound=BaseModel)

WORKSPACE = "workspace"
"""The owner of documents that belong to no clip or run."""


class Documents:
    """Named by an owner (a clip's ID, a run's, or `WORKSPACE`) and a name."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def read(self, owner: str, name: str) -> bytes | None:
        rows = self._catalogue.execute("SELECT body FROM documents WHERE owner = ? AND name = ?", owner, name)
        return rows[0]["body"] if rows else None

    def write(self, owner: str, name: str, body: bytes) -> None:
        self._catalogue.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)", owner, name, new_id(), body)

    def get(self, owner: str, name: str, model: type[Model]) -> Model:
        """The stored document, or the model's defaults where there is none."""
        return model.model_validate_json(self.read(owner, name) or "{}")

    def put(self, owner: str, name: str, document: BaseModel) -> None:
        self.write(owner, name, document.model_dump_json().encode())

    def update(self, owner: str, name: str, model: type[Model], change: Callable[[Model], Model]) -> Model:
        """Read, change and write in one transaction, so that two tabs do not undo each other."""
        with self._catalogue.transaction():
            changed = change(self.get(owner, name, model))
            self.put(owner, name, changed)
        return changed

    def delete(self, owner: str, name: str) -> None:
        self._catalogue.execute("DELETE FROM documents WHERE owner = ? AND name = ?", owner, name)

    def delete_all(self, owner: str) -> None:
        self._catalogue.execute("DELETE FROM documents WHERE owner = ?", owner)

    def names(self, owner: str) -> list[str]:
        return [row["name"] for row in self._catalogue.execute("SELECT name FROM documents WHERE owner = ?", owner)]

    def move(self, source: tuple[str, ...], target: tuple[str, ...]) -> None:
        """Give a document another owner and name. Its revision stays, so what was cached under it holds again."""
        update = "UPDATE OR REPLACE documents SET owner = ?, name = ? WHERE owner = ? AND name = ?"
        self._catalogue.execute(update, *target, *source)

    def revision(self, owner: str, name: str) -> str:
        """Changes with every write, and is empty where there is no document. For cache keys."""
        rows = self._catalogue.execute("SELECT revision FROM documents WHERE owner = ? AND name = ?", owner, name)
        return rows[0]["revision"] if rows else ""

    def revisions(self, name: str) -> dict[str, str]:
        """`revision` for every owner that has a document of this name."""
        rows = self._catalogue.execute("SELECT owner, revision FROM documents WHERE name = ?", name)
        return {row["owner"]: row["revision"] for row in rows}

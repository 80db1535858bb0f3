"""What pages have put out for the browser to fetch. Pages and routes run in one process, and meet here."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from touchline.core.domain.errors import NotFoundError

Item = TypeVar("Item")

_MAX_ITEMS = 256
_MAX_BYTES = 768 * 2**20


class Shelf(Generic[Item]):
    """Forgets what was used longest ago. A page that is still open puts its items back on every rerun."""

    def __init__(self, weight: Callable[[Item], float] = lambda item: 0) -> None:
        self._items: OrderedDict[str, Item] = OrderedDict()
        self._weight = weight
        self._lock = threading.Lock()

    def put(self, name: str, item: Item) -> Item:
        """Gives the item that is already there under this name, if one is."""
        with self._lock:
            item = self._items.setdefault(name, item)
            self._items.move_to_end(name)
            while len(self._items) > _MAX_ITEMS or (len(self._items) > 8 and self._bytes() > _MAX_BYTES):
                self._items.popitem(last=False)
            return item

    def __contains__(self, name: str) -> bool:
        return name in self._items

    def __getitem__(self, name: str) -> Item:
        with self._lock:
            if name not in self._items:
                raise NotFoundError("This page is out of date. Reload it.")
            self._items.move_to_end(name)
            return self._items[name]

    def _bytes(self) -> float:
        return sum(map(self._weight, self._items.values()))

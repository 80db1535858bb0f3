"""What the player fetches. Everything is looked up by ID: no address names a file."""

from starlette.routing import BaseRoute

from touchline.core.workspace.store import Workspace


def routes(workspace: Workspace) -> list[BaseRoute]:
    return []

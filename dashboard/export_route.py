"""Serves exported videos from the disk, since Streamlit's own download would hold a whole match in memory."""

from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import NotFoundError
from touchline.core.workspace.caches import mark_used
from touchline.core.workspace.exports import video_folder
from touchline.core.workspace.store import Workspace


def video_url(clip: Clip, video: Path, save_as: str = "") -> str:
    return f"/exports/{clip.id}/{video.name}" + (f"?{urlencode({'save_as': save_as})}" if save_as else "")


def export_route(workspace: Workspace) -> Route:
    def video(request: Request) -> Response:
        try:
            made = video_folder(workspace, workspace.clip(request.path_params["clip"])).glob("[!.]*.mp4")
        except NotFoundError as error:
            return PlainTextResponse(str(error), 404)
        if path := next((path for path in made if path.name == request.path_params["name"]), None):
            mark_used(path)
            return FileResponse(path, filename=request.query_params.get("save_as"))
        return PlainTextResponse("That video is no longer in the workspace. Export it again.", 404)

    return Route("/exports/{clip}/{name}", video)

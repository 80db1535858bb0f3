"""What the player fetches. Everything is looked up by ID: no address names a file."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from touchline.core.domain.digest import digest
from touchline.core.domain.errors import NotFoundError
from touchline.core.domain.limits import MAX_FRAME_SIDE, MAX_FRAMES
from touchline.core.formats.atomic import atomic_path
from touchline.core.video.stills import crop_jpeg, region_jpeg
from touchline.core.workspace.caches import mark_used
from touchline.core.workspace.failures import explain
from touchline.core.workspace.footage import thumbnail
from touchline.core.workspace.playback import Playback, clip_playback, prepare_if_short
from touchline.core.workspace.store import Workspace
from touchline.dashboard.player.chunks import LAYERS, PROJECTIONS, SUBSTITUTES
from touchline.dashboard.player.late import PICTURES
from touchline.dashboard.player.mount import WEB
from touchline.dashboard.player.urls import PREFIX

# An address names its content for good: new tracks or other footage get a new one.
_LASTING = {"Cache-Control": "private, max-age=86400, immutable"}
_Commas = BeforeValidator(lambda text: text.split(","))
_Share = Annotated[float, Field(ge=0, le=1)]
_Pixel = Annotated[float, Field(ge=-4 * MAX_FRAME_SIDE, le=4 * MAX_FRAME_SIDE)]


class _Named(BaseModel):
    name: str


class _Part(_Named):
    index: int = Field(ge=0, le=MAX_FRAMES)


class _Graph(_Part):
    rule: Literal["roles", "nearest"]


class _Still(_Part):
    region: Annotated[tuple[_Share, _Share, _Share, _Share], _Commas] = (0, 0, 1, 1)
    width: int = Field(MAX_FRAME_SIDE, ge=1)


class _Crop(_Part):
    box: Annotated[tuple[_Pixel, _Pixel, _Pixel, _Pixel], _Commas]
    size: int = Field(ge=16, le=1024)
    margin: float = Field(ge=0, le=20)
    outline: str = Field("", pattern=r"^(#[0-9A-Fa-f]{6})?$")


def routes(workspace: Workspace) -> list[BaseRoute]:
    table: dict[str, tuple[type[BaseModel], Callable[..., Response]]] = {
        "web/{name}.js": (_Named, _module),
        "footage/{name}/thumbnail.jpg": (_Named, partial(_thumbnail, workspace)),
        "footage/{name}/segments/{index}.mp4": (_Part, partial(_segment, workspace)),
        "footage/{name}/stills/{index}.jpg": (_Still, partial(_still, workspace)),
        "footage/{name}/crops/{index}.jpg": (_Crop, partial(_crop, workspace)),
        "pictures/{name}.jpg": (_Named, _picture),
        "layers/{name}/rows/{index}": (_Part, lambda asked: _binary(LAYERS[asked.name].rows(asked.index))),
        "layers/{name}/graph/{rule}/{index}": (_Graph, _graph),
        "projections/{name}/{index}": (_Part, lambda asked: _binary(PROJECTIONS[asked.name].pixels(asked.index))),
    }
    return [Route(f"{PREFIX}/{path}", partial(_answer, *entry)) for path, entry in table.items()]


def _answer(model: type[BaseModel], respond: Callable[[Any], Response], request: Request) -> Response:
    """The player shows the text of a refusal to the viewer."""
    try:
        asked = model.model_validate({**request.query_params, **request.path_params})
    except ValidationError as error:
        return PlainTextResponse(f"Invalid {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.", 400)
    try:
        return respond(asked)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        return PlainTextResponse(message, 404 if isinstance(error, NotFoundError) else 409)


def _module(asked: _Named) -> Response:
    for path in WEB.glob("*.js"):
        if path.stem == asked.name:
            return Response(path.read_bytes(), media_type="text/javascript", headers={"Cache-Control": "no-cache"})
    raise NotFoundError("There is no such module.")


def _playback(workspace: Workspace, name: str) -> Playback:
    return SUBSTITUTES[name]() if name in SUBSTITUTES else clip_playback(workspace, workspace.clip(name))


def _thumbnail(workspace: Workspace, asked: _Named) -> Response:
    clip = workspace.clip(asked.name)
    if clip.source is None:
        raise NotFoundError("That clip has no video.")
    return FileResponse(thumbnail(workspace, clip), headers=_LASTING)


def _segment(workspace: Workspace, asked: _Part) -> Response:
    """The rest is queued only once this has been sent, so that it does not hold up the first look."""
    path = _playback(workspace, asked.name).segment(asked.index)
    mark_used(path)
    rest = (
        None if asked.name in SUBSTITUTES else BackgroundTask(prepare_if_short, workspace, workspace.clip(asked.name))
    )
    return FileResponse(path, headers=_LASTING, background=rest)


def _still(workspace: Workspace, asked: _Still) -> Response:
    content, region = region_jpeg(_playback(workspace, asked.name).still(asked.index), asked.region, asked.width)
    return Response(content, media_type="image/jpeg", headers=_LASTING | {"X-Region": ",".join(map(str, region))})


def _crop(workspace: Workspace, asked: _Crop) -> Response:
    """Kept on disk, since each can cost a seek in the source and lists of errors show the same ones again."""
    playback = _playback(workspace, asked.name)
    path = playback.folder / "crops" / f"{digest(asked)}.jpg"
    if not path.exists():
        content = crop_jpeg(playback.still(asked.index), asked.box, asked.size, asked.margin, asked.outline)
        with atomic_path(path) as unfinished:
            unfinished.write_bytes(content)
    return FileResponse(path, headers=_LASTING)


def _picture(asked: _Named) -> Response:
    return Response(PICTURES[asked.name](), media_type="image/jpeg", headers=_LASTING)


def _graph(asked: _Graph) -> Response:
    return _binary(LAYERS[asked.name].graph(asked.rule, asked.index))


def _binary(content: bytes) -> Response:
    return Response(content, media_type="application/octet-stream", headers=_LASTING)

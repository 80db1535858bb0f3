import re

import httpx
import pytest
from builders import add_positions, walking_boxes
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from touchline.dashboard.export_route import export_route
from touchline.dashboard.guard import Guard
from touchline.dashboard.launch import running_server
from touchline.dashboard.routes import routes
from touchline.dashboard.server import access_rules


def client(host="127.0.0.1", token=None, names=()):
    """An in-memory client of the guard: nothing is sent over a socket."""
    page = Route("/{rest:path}", lambda request: PlainTextResponse("inside"))
    app = Starlette(routes=[page], middleware=[Middleware(Guard, access=access_rules(host, token, names))])
    return TestClient(app, base_url="http://localhost:8501")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "[::1]:8501"}, 200),
        ({"origin": "http://localhost:8501"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "rebound.example:8501"}, 403),
        ({"host": "localhost.example"}, 403),
        ({"host": "other.example@localhost"}, 403),
        ({"host": "localhost:port"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "video"}, 403),
    ],
)
def test_host_and_origin_are_checked_on_loopback(headers, status):
    assert client().get("/", headers=headers).status_code == status


def test_any_other_address_or_name_gets_a_token_of_its_own():
    tokens = {
        access_rules(host, "", names).token for host, names in [("0.0.0.0", []), ("::", []), ("127.0.0.1", ["proxy"])]
    }
    assert len(tokens) == 3 and all(len(token) >= 32 for token in tokens)


def test_the_token_is_traded_for_a_cookie_and_leaves_the_address():
    browser = client("0.0.0.0", "secret", ["Gpu-Host"])
    assert browser.get("/watch?token=wrong").status_code == 401
    opened = browser.get("/watch?token=secret&frame=3")
    assert (opened.text, str(opened.url)) == ("inside", "http://localhost:8501/watch?frame=3")
    bearer = {"authorization": "Bearer secret"}
    assert browser.get("/", headers=bearer | {"host": "gpu-host:8501"}).status_code == 200
    assert browser.get("/", headers=bearer | {"host": "other:8501"}).status_code == 403


def test_every_route_of_a_real_server_refuses_a_request_without_the_token(workspace):
    ours = [re.sub(r"\{.*?\}", "1", route.path) for route in [*routes(workspace), export_route(workspace)]]
    streamlit = [
        "/",
        "/library",
        "/favicon.png",
        "/_stcore/health",
        "/_stcore/host-config",
        "/_stcore/metrics",
        "/media/a.png",
        "/_stcore/upload_file/a/b",
    ]
    assert ours
    with (
        running_server(workspace.root, "--no-demo", "--token", "secret") as server,
        httpx.Client(base_url=server.url) as http,
    ):
        statuses = {http.request(method, path).status_code for path in ours + streamlit for method in ("GET", "PUT")}
        assert statuses == {401}
        bearer = {"authorization": "Bearer secret"}
        assert http.get("/_stcore/health", headers=bearer).text == "ok"
        assert {http.get(path, headers=bearer | {"host": "other.example"}).status_code for path in ours} == {403}
        stream = server.url.replace("http", "ws") + "/_stcore/stream"
        for options in ({}, {"additional_headers": bearer, "origin": "http://other.example"}):
            with pytest.raises(InvalidStatus), connect(stream, **options):
                pass
        with connect(stream, additional_headers=bearer) as accepted:
            assert accepted.response.status_code == 101


@pytest.mark.browser
def test_a_name_stays_text_in_the_page(workspace, dashboard, page):
    name = "**a** ![x](http://other.example/a.png) <img src=x onerror=alert(1)> :smile: :red[b] $c$ www.other.example"
    add_positions(workspace, walking_boxes(), name=name)
    page.goto(f"{dashboard.url}/library")
    label = page.get_by_test_id("stCheckbox")
    assert label.inner_text().replace("\u2060", "") == name
    assert label.locator("img, a").count() == 0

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
from touchline.dashboard.launch import TOKEN, running_server
from touchline.dashboard.routes import routes
from touchline.dashboard.server import access_rules
from touchline.dashboard.sign_in import opening_page, stored_token

BEARER = {"authorization": "Bearer secret"}


def client(host="127.0.0.1", token="secret", names=()):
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
    assert client().get("/", headers=BEARER | headers).status_code == status


def test_a_workspace_keeps_its_token_unless_others_could_read_it(workspace, tmp_path):
    token = stored_token(workspace.root)
    assert len(token) >= 32 and token == stored_token(workspace.root) != stored_token(tmp_path)
    (workspace.root / "token").chmod(0o644)
    assert stored_token(workspace.root) != token
    assert (workspace.root / "token").stat().st_mode & 0o777 == 0o600


def test_two_servers_on_one_host_keep_their_cookies_apart():
    first, second = client(token="one"), client(token="two")
    first.get("/?token=one")
    second.cookies = first.cookies
    assert second.get("/").status_code == 401
    second.get("/?token=two")
    first.cookies = second.cookies
    assert first.get("/").status_code == second.get("/").status_code == 200


def test_the_token_is_traded_for_a_cookie_and_leaves_the_address():
    browser = client("0.0.0.0", "secret", ["Gpu-Host"])
    assert browser.get("/watch?token=wrong").status_code == 401
    opened = browser.get("/watch?token=secret&frame=3")
    assert (opened.text, str(opened.url)) == ("inside", "http://localhost:8501/watch?frame=3")
    assert browser.get("/", headers=BEARER | {"host": "gpu-host:8501"}).status_code == 200
    assert browser.get("/", headers=BEARER | {"host": "other:8501"}).status_code == 403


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
    workspace.root.chmod(0o755)
    with (
        running_server(workspace.root, "--no-demo", token="") as server,
        httpx.Client(base_url=server.url) as http,
    ):
        statuses = {http.request(method, path).status_code for path in ours + streamlit for method in ("GET", "PUT")}
        assert statuses == {401}
        assert workspace.root.stat().st_mode & 0o777 == 0o700
        bearer = {"authorization": f"Bearer {(workspace.root / 'token').read_text()}"}
        assert http.get("/_stcore/health", headers=bearer).text == "ok"
        assert {http.get(path, headers=bearer | {"host": "other.example"}).status_code for path in ours} == {403}
        stream = server.url.replace("http", "ws") + "/_stcore/stream"
        for options in ({}, {"additional_headers": bearer, "origin": "http://other.example"}):
            with pytest.raises(InvalidStatus), connect(stream, **options):
                pass
        with connect(stream, additional_headers=bearer) as accepted:
            assert accepted.response.status_code == 101
        assert f"{server.url}/?token={stored_token(workspace.root)}" in server.log.read_text()


@pytest.mark.browser
def test_a_name_stays_text_in_the_page(workspace, dashboard, page):
    name = "**a** ![x](http://other.example/a.png) <img src=x onerror=alert(1)> :smile: :red[b] $c$ www.other.example"
    add_positions(workspace, walking_boxes(), name=name)
    page.goto(f"{dashboard.url}/library")
    label = page.get_by_test_id("stCheckbox")
    assert label.inner_text().replace("\u2060", "") == name
    assert label.locator("img, a").count() == 0


@pytest.mark.browser
def test_the_opening_page_and_the_form_both_sign_a_browser_in(workspace, dashboard, page):
    opening = opening_page(workspace.root, f"{dashboard.url}/?token={TOKEN}")
    assert opening.stat().st_mode & 0o777 == 0o600
    page.context.clear_cookies()
    page.goto(opening.as_uri(), wait_until="commit")
    page.get_by_test_id("stApp").wait_for()
    assert TOKEN not in page.url

    page.context.clear_cookies()
    page.goto(f"{dashboard.url}/workspace?note=%22%3E%3Cb%3E")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Open").click()
    page.get_by_test_id("stApp").wait_for()
    assert page.url == f"{dashboard.url}/workspace?note=%22%3E%3Cb%3E"

"""Timing a page in the browser: opening it, and every harmless click that it offers."""

import time
from collections.abc import Callable, Iterator

from playwright.sync_api import Locator, Page

from touchline.dashboard.launch import SETTLED, settle

_PAUSE_MS = 400
_FIRST_GLANCE_MS = 1000
_VIEWS = "[role=tab], .stElementContainer.st-key-view [role=radio]"
_CHOICES = (
    "[data-testid=stButtonGroup]:not(.stElementContainer.st-key-view *) [aria-checked=false], "
    "[data-testid=stRadio] label:has(input:not(:checked))"
)
_ONE_OF = {
    "switch": "[data-testid=stCheckbox] label",
    "number": "[data-testid=stBidiComponentIsolated] td button",
    "next page": "[data-testid=stPagination] button:last-of-type",
}
_LISTEN = f"""() => {{
    const app = document.querySelector('[data-testid=stApp]'), settled = {SETTLED};
    window.answered = new Promise((resolve) => {{
        let start, changed, ran;
        const changes = new MutationObserver((records) => {{
            changed = performance.now();
            ran ||= start && records.some((record) => record.attributeName === 'data-test-script-state');
        }});
        const end = (time) => (changes.disconnect(), resolve(time - start));
        const look = () => {{
            if (ran && settled()) setTimeout(() => end(performance.now()));
            // A run can be over before the page has shown that it began. Its last change is then the answer.
            else if (!ran && performance.now() - start > 5000) end(changed);
            else requestAnimationFrame(look);
        }};
        const pressed = (event) => start ?? (start = event.timeStamp, requestAnimationFrame(look));
        for (const kind of ['pointerup', 'keydown']) addEventListener(kind, pressed, {{capture: true, once: true}});
        changes.observe(app, {{attributes: true, childList: true, subtree: true}});
    }});
}}"""


def time_opening(page: Page, url: str) -> float:
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    settle(page)
    seconds = time.perf_counter() - start
    page.wait_for_timeout(_FIRST_GLANCE_MS)
    return seconds


def time_answer(page: Page, act: Callable[[], object]) -> float:
    """From the press that `act` makes until the script has run and the browser has drawn its elements."""
    page.evaluate(_LISTEN)
    act()
    seconds = page.wait_for_function("window.answered").json_value() / 1000
    page.wait_for_timeout(_PAUSE_MS)
    return seconds


def every_click(page: Page) -> Iterator[tuple[str, float]]:
    """The name and the seconds of each tab, of each choice within it, and of one control of each other kind."""
    main, tried = page.get_by_test_id("stMain"), set[str]()
    for place, view in enumerate(main.locator(_VIEWS).all_inner_texts() or [""]):
        if place:
            yield view, time_answer(page, main.locator(_VIEWS).filter(has_text=view).first.click)
        for kind, selector in _ONE_OF.items():
            if (control := _shown(main, selector).last).count():
                yield f"{view} {kind}".strip(), time_answer(page, control.click)
        if not place and (slider := main.get_by_role("slider", name="Time range")).count():
            yield "time range", time_answer(page, lambda: slider.first.press("ArrowRight"))
        while names := [name for name in _shown(main, _CHOICES).all_inner_texts() if name not in tried]:
            tried.add(names[0])
            choice = _shown(main, _CHOICES).filter(has_text=names[0]).first
            yield f"{view} {names[0]}".strip(), time_answer(page, choice.click)


def _shown(main: Locator, selector: str) -> Locator:
    return main.locator(selector).filter(visible=True)

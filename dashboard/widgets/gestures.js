// One gesture does one thing, on every page.

// What a button does often moves or closes it, and the second click of a double click would press whatever came next.
function ignoreSecondClicks() {
  const BUTTONS = ":is(.stButton, .stFormSubmitButton, .stDownloadButton, .stPopover) button";
  let onButton = false;
  const filter = (event) => {
    if (event.detail === 1 && event.type === "mousedown") onButton = Boolean(event.target.closest?.(BUTTONS));
    if (event.detail > 1 && onButton) {
      event.stopImmediatePropagation();
      event.preventDefault();
    }
  };
  for (const type of ["mousedown", "mouseup", "click", "dblclick"]) addEventListener(type, filter, { capture: true });
}

// Streamlit adds an entry for each parameter, and gives a new page's to the old page first. Back would land there.
function keepOneHistoryEntryAGesture() {
  const push = history.pushState.bind(history);
  let gestured = false;
  for (const type of ["pointerdown", "keydown", "popstate"]) {
    addEventListener(type, () => (gestured = type !== "popstate"), { capture: true });
  }
  history.pushState = (...entry) => {
    if (gestured) push(...entry);
    else history.replaceState(...entry);
    gestured = false;
  };
}

if (!window.touchlineGestures) {
  window.touchlineGestures = true;
  ignoreSecondClicks();
  keepOneHistoryEntryAGesture();
}

// What a button does often moves or closes it, and the second click of a double click would press whatever came next.

if (!window.touchlineDoubleClicks) {
  window.touchlineDoubleClicks = true;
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

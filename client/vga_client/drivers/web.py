"""Functions that the drivers of a browser run in its page."""

FOCUSED = """() => {
  let at = document.activeElement;
  while (at?.shadowRoot?.activeElement) at = at.shadowRoot.activeElement;
  return at;
}"""
FOCUS_KIND = """at => {
  if (!at?.matches(":read-write")) return "nothing";
  return at.type === "password" || /password|one-time-code|cc-(number|csc)/.test(at.autocomplete)
    ? "password" : "text";
}"""

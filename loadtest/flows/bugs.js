// Plants one bug in the given elements, and returns the function that undoes it.
(elements, bug) => {
  const undo = [], [x, y] = [scrollX, scrollY];

  const set = (object, name, value) => {
    const before = object[name];
    object[name] = value;
    undo.push(() => (object[name] = before));
  };
  const hide = at => set(at.style, "cssText", `${at.style.cssText}; display: none !important`);
  const insert = (at, role, style, text = "") => {
    const box = Object.assign(document.createElement("div"), { role, textContent: text, style });
    at.before(box);
    undo.push(() => box.remove());
  };
  const reword = at => {
    if (at.matches("input, textarea")) return set(at, "value", at.value.replace(bug.old, () => bug.new));
    const texts = document.createTreeWalker(at, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      if (text.data.includes(bug.old)) return set(text, "data", text.data.replace(bug.old, () => bug.new));
    }
  };
  const kinds = {
    digit: reword,
    sign: reword,
    currency: reword,
    word: reword,
    toggle: at => at.matches("input") && set(at, "checked", !at.checked),
    disabled: at => set(at, "disabled", true),
    missing: hide,
    // The element changes places with the next one.
    order: at => {
      const next = at.nextElementSibling;
      next?.after(at);
      undo.push(() => next?.before(at));
    },
    // A banner appears above the element.
    error: at => insert(at, "alert", `margin: 8px 0; padding: 12px 16px; border-radius: 4px; clear: both;
      font: 16px sans-serif; color: #842029; background: #f8d7da; border: 1px solid #e4a5ab`, bug.new),
    // A spinner takes the element's place.
    spinner: at => {
      insert(at, "progressbar", `width: 36px; height: 36px; margin: 24px auto; border-radius: 50%; clear: both;
        border: 4px solid #1a73e8; border-right-color: transparent`);
      hide(at);
    },
  };
  // The check looks only once, so it must not catch a transition halfway.
  const finish = () => {
    for (const one of document.getAnimations()) if (one instanceof CSSTransition) one.finish();
  };

  for (const at of elements) {
    kinds[bug.kind](at);
    const toggle = () => bug.classes.forEach(name => at.classList.toggle(name));
    toggle();
    undo.push(toggle);
  }
  finish();
  return () => {
    undo.reverse().forEach(step => step());
    finish();
    scrollTo({ left: x, top: y, behavior: "instant" });
  };
}

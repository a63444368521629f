// Shows one screen and measures it. Everything is in CSS pixels, and a box is [x1, y1, x2, y2].
//
// Templates mark the DOM:
//   data-element, data-group  a node's key
//   data-box      an element's bounds: "self", "ink" (its text and icon), a selector for a part of it,
//                 or by default all that it paints
//   data-label    the key of the label that a field draws for itself
//   data-inline   its text also belongs to the element around it
//   data-picture  its text is part of a picture
//   data-layer    its height: a higher layer lies over a lower one
//   data-solid    it hides what is under it
//   data-scrim    it dims all lower layers

const pen = new OffscreenCanvas(1, 1).getContext("2d");
const graphemes = new Intl.Segmenter();
const range = document.createRange();
const frame = () => new Promise(requestAnimationFrame);
const boxOf = (r) => [r.left, r.top, r.right, r.bottom];
const boundsOf = (node) => boxOf(node.getBoundingClientRect());
const area = (b) => Math.max(0, b[2] - b[0]) * Math.max(0, b[3] - b[1]);
const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
const join = (a, b) => (a && b ? [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])] : a || b);
const clear = (colour) => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);

// Ionic replaces childNodes with a list that leaves out what its components draw.
const childNodes = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get;

function childrenOf(node) {
  const slotted = node.assignedNodes?.({ flatten: true });
  return slotted?.length ? slotted : childNodes.call(node.shadowRoot ?? node);
}

function* descendants(node) {
  for (const child of childrenOf(node)) {
    if (child.nodeType !== Node.ELEMENT_NODE) continue;
    yield child;
    if (child.localName !== "svg") yield* descendants(child);
  }
}

const partOf = (node, selector) => descendants(node).find((part) => part.matches(selector));

// Web components draw themselves over several frames, and some animate their first state.
async function settle(components) {
  document.body.offsetHeight;
  await document.fonts.ready;
  for (let pass = 0; pass < (components ? 2 : 0); pass++) {
    await frame();
    await Promise.all([...descendants(document.body)].map((node) => node.updateComplete));
    await document.fonts.ready;
  }
  const shadows = components ? [...descendants(document.body)].flatMap((node) => node.shadowRoot ?? []) : [];
  for (const animation of [document, ...shadows].flatMap((root) => root.getAnimations())) {
    if (animation.effect.getComputedTiming().endTime !== Infinity) animation.finish();
    else { animation.pause(); animation.currentTime = 700; }
  }
}

function metrics(text, style) {
  pen.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  pen.letterSpacing = style.letterSpacing === "normal" ? "0px" : style.letterSpacing;
  return pen.measureText(text);
}

// A text's rectangle has the font's full height. This keeps only the rows that have ink.
function inkOf(text, box, style) {
  const m = metrics(text, style);
  const scale = (box[3] - box[1]) / (m.fontBoundingBoxAscent + m.fontBoundingBoxDescent);
  const baseline = box[1] + m.fontBoundingBoxAscent * scale;
  return [box[0], baseline - m.actualBoundingBoxAscent * scale, box[2], baseline + m.actualBoundingBoxDescent * scale];
}

function paints(style) {
  return !clear(style.backgroundColor) || style.backgroundImage !== "none" ||
    ["Top", "Bottom"].some((side) => parseFloat(style[`border${side}Width`]) && !clear(style[`border${side}Color`]));
}

// The browser does not say where it put an ellipsis, so the text is shortened for real.
function shorten(node, holder) {
  const letters = [...graphemes.segment(node.data.trim())].map((part) => part.segment);
  const style = getComputedStyle(holder);
  const overflows = () => {
    range.selectNodeContents(node);
    const room = holder.getBoundingClientRect().width - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
    return range.getBoundingClientRect().width > room + 0.02;
  };
  let shortened = false;
  while (letters.length > 1 && overflows()) {
    letters.pop();
    node.data = letters.join("").trimEnd() + "…";
    shortened = true;
  }
  return shortened;
}

function collect() {
  const found = { elements: new Map(), groups: [], texts: [], inputs: [], solids: [], scrim: 0, strays: [] };
  const start = (key, node, at) => {
    const element = { key: +key, node, at, lines: [], words: "", icon: null, paint: null, cut: false };
    found.elements.set(+key, element);
    return element;
  };
  const visit = (node, at) => {
    if (node.nodeType === Node.TEXT_NODE) {
      if (node.data.trim() && at.style.visibility === "visible" && !clear(at.style.color)) found.texts.push({ node, at });
      return;
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    const style = getComputedStyle(node), data = node.dataset;
    if (style.display === "none" || +style.opacity < 0.05 || "picture" in data) return;
    at = { ...at, style };
    if (data.layer) at.layer = +data.layer;
    if ("scrim" in data) found.scrim = at.layer;
    if ("solid" in data) found.solids.push({ layer: at.layer, box: boundsOf(node) });
    if (data.group) {
      found.groups.push({ key: +data.group, parent: at.group, node, clip: at.clip });
      at.group = +data.group;
    }
    if (data.element) {
      at.outer = "inline" in data ? at.owner : null;
      at.owner = start(data.element, node, at);
      at.owner.label = data.label ? start(data.label, null, at) : null;
    }
    const { owner } = at;
    if (node.localName === "svg") {
      const parts = [...node.children].map(boundsOf).filter((b) => b[2] > b[0] || b[3] > b[1]);
      const stroke = node.querySelector("[stroke]") || node.hasAttribute("stroke") ? boundsOf(node)[3] - boundsOf(node)[1] : 0;
      const ink = parts.reduce(join, null)?.map((side, i) => side + (i < 2 ? -stroke : stroke) / 26);
      if (!owner) found.strays.push("an icon");
      else if (node.parentElement?.classList.contains("v-icon")) owner.icon = ink;
      else owner.paint = join(owner.paint, ink);
      return;
    }
    if (node.localName === "input" && ["text", "password"].includes(node.type)) found.inputs.push({ node, at });
    if (owner && !owner.node.dataset.box && paints(style) && area(boundsOf(node))) owner.paint = join(owner.paint, meet(boundsOf(node), at.clip));
    if (!["inline", "contents"].includes(style.display)) {
      if (style.textOverflow === "ellipsis" && style.overflowX !== "visible" && style.whiteSpace === "nowrap") (at.holders = [...at.holders, node]);
      if (style.overflowX !== "visible" || style.overflowY !== "visible") {
        const own = boundsOf(node);
        if (style.overflowY === "visible") [own[1], own[3]] = [-Infinity, Infinity];
        at = { ...at, clip: meet(at.clip, own) };
      }
    }
    for (const child of childrenOf(node)) visit(child, at);
  };
  visit(document.body, { layer: 0, group: null, owner: null, holders: [], clip: [0, 0, innerWidth, innerHeight] });
  return found;
}

// What is left of a box after clipping and after whatever lies over it, and what share of it that is.
function exposed(box, at, solids) {
  let left = meet(box, at.clip), hidden = 0;
  for (const solid of solids.filter((s) => s.layer > at.layer)) {
    const under = meet(left, solid.box);
    if (!area(under)) continue;
    hidden += area(under);
    const [x1, y1, x2, y2] = left;
    const around = [[x1, y1, under[0], y2], [under[2], y1, x2, y2], [x1, y1, x2, under[1]], [x1, under[3], x2, y2]];
    left = around.filter(area).reduce(join, null) ?? [0, 0, 0, 0];
  }
  const whole = area(box) || 1;
  return { box: left, share: Math.max(0, area(meet(box, at.clip)) - hidden) / whole, hidden: hidden / whole };
}

// Splits letters, each with a rectangle, into the lines that can be read.
function readLines(letters, at, solids) {
  const rows = [];
  for (const letter of letters) {
    const row = rows.at(-1);
    if (row && Math.abs(row[0].box[1] - letter.box[1]) < 4) row.push(letter);
    else rows.push([letter]);
  }
  const lines = [];
  let cut = false;
  for (const row of rows) {
    const [, top, , bottom] = inkOf(row.map((letter) => letter.text).join(""), row[0].box, at.style);
    let line = null;
    for (const { text, box } of row) {
      const seen = exposed([box[0], top, box[2], bottom], at, solids);
      if (!text.trim() || !area(box)) { if (line) line.text += text; continue; }
      cut ||= seen.share < 0.9;
      if (seen.share < 0.65) { line = null; continue; }
      if (!line) lines.push((line = { text: "", box: null }));
      line.text += text;
      line.box = join(line.box, seen.box);
    }
  }
  return { lines, cut };
}

function readText({ node, at }, solids) {
  const cased = (text) => (at.style.textTransform === "uppercase" ? text.toUpperCase() : text);
  range.selectNodeContents(node);
  const rects = [...range.getClientRects()].map(boxOf).filter(area);
  if (!rects.length) return null;
  const words = cased(node.data), shares = rects.map((box) => exposed(box, at, solids).share);
  if (shares.every((share) => !share)) return { lines: [], cut: true, words };
  if (rects.length === 1 && shares[0] > 0.999) return { lines: [{ text: words, box: inkOf(words, rects[0], at.style) }], cut: false, words };
  const letters = [...graphemes.segment(node.data)].flatMap(({ segment, index }) => {
    range.setStart(node, index);
    range.setEnd(node, index + segment.length);
    const box = [...range.getClientRects()].map(boxOf).findLast(area);
    return box ? { text: cased(segment), box } : [];
  });
  return { ...readLines(letters, at, solids), words };
}

// An input's text has no rectangles, so its place is worked out from the font.
function readInput({ node, at }, solids) {
  const hint = getComputedStyle(node, "::placeholder"), style = node.value ? at.style : hint;
  const [x1, y1, x2, y2] = boundsOf(node);
  const edge = (side) => parseFloat(at.style[`padding${side}`]) + parseFloat(at.style[`border${side}Width`]);
  const [left, right, middle] = [x1 + edge("Left"), x2 - edge("Right"), (y1 + edge("Top") + y2 - edge("Bottom")) / 2];
  const property = node.value ? "value" : "placeholder";
  const shown = () => (node.value && node.type === "password" ? "•".repeat(node.value.length) : node[property]);
  while (node[property] && metrics(shown(), style).width > right - left - 3) node[property] = [...node[property]].slice(0, -1).join("").trimEnd();
  const words = node.value || (+hint.opacity > 0.05 && !clear(hint.color)) ? shown() : "";
  const m = metrics(words, style), height = m.fontBoundingBoxAscent + m.fontBoundingBoxDescent, rtl = at.style.direction === "rtl";
  const align = { start: +rtl, left: 0, center: 0.5, right: 1, end: +!rtl }[at.style.textAlign];
  const x = left + (right - left - m.width) * align, box = [x, middle - height / 2, x + m.width, middle + height / 2];
  if ("focus" in at.owner.node.dataset && exposed([left, box[1], right, box[3]], at, solids).share > 0.99) {
    const caret = document.body.appendChild(document.createElement("div"));
    const caretX = node.value ? (rtl ? box[0] - 2 : box[2] + 0.5) : rtl ? box[2] : box[0] - 2;
    caret.className = "v-caret";
    caret.style.cssText = `left:${caretX}px;top:${box[1]}px;height:${height}px`;
    at.owner.caret = true;
  }
  at.owner.filled = !!node.value;
  if (!words.trim()) return null;
  const ink = inkOf(words, box, style), seen = exposed(ink, at, solids);
  if (seen.share > 0.9) return { lines: [{ text: words, box: seen.box }], cut: false, words };
  let before = "";
  const letters = [...graphemes.segment(words)].map(({ segment }) => {
    const ends = [before, (before += segment)].map((part) => metrics(part, style).width);
    const [from, to] = /\p{sc=Arabic}/u.test(words) ? [box[2] - ends[1], box[2] - ends[0]] : ends.map((end) => x + end);
    return { text: segment, box: [from, box[1], to, box[3]] };
  });
  return { ...readLines(letters, { ...at, style }, solids), words };
}

function give(element, read) {
  element.words += read.words;
  element.cut ||= read.cut;
  element.veiled ||= read.cut;
  for (const line of read.lines) {
    const last = element.lines.at(-1);
    // A link and the words beside it are one line.
    const beside = last && line === read.lines[0] && Math.min(last.box[3], line.box[3]) > Math.max(last.box[1], line.box[1]) + 1 &&
      Math.max(last.box[0], line.box[0]) - Math.min(last.box[2], line.box[2]) < 12;
    if (beside) Object.assign(last, { text: last.text + (read.words.startsWith(" ") ? " " : "") + line.text, box: join(last.box, line.box) });
    else element.lines.push({ ...line });
  }
}

function shapeOf(element) {
  const ink = element.lines.map((line) => line.box).reduce(join, element.icon);
  const how = element.node ? element.node.dataset.box ?? "paint" : "ink";
  if (how === "ink") return ink;
  if (how === "paint") return join(element.paint, ink);
  if (how === "self") return boundsOf(element.node);
  const part = partOf(element.node, how);
  if (!part) throw new Error(`${element.node.localName} has no ${how}`);
  return boundsOf(part);
}

function measure() {
  let found = collect();
  const shortened = new Set(found.texts.filter(({ node, at }) => at.holders.filter((holder) => shorten(node, holder)).length).map((text) => text.node));
  if (shortened.size) found = collect();
  const { solids, strays } = found;
  for (const input of found.inputs) {
    const read = readInput(input, solids);
    if (read) give(input.at.owner, read);
  }
  for (const text of found.texts) {
    const read = readText(text, solids);
    let { owner } = text.at;
    if (!read) continue;
    if (!owner) { if (read.lines.length) strays.push(read.words); continue; }
    if (owner.label) {
      // A label that rests in the middle of an empty field looks like a placeholder, and counts as one.
      range.selectNodeContents(text.node);
      const [label, field] = [boundsOf(range), shapeOf(owner)];
      const rests = !owner.words && Math.abs(label[1] + label[3] - field[1] - field[3]) < 10 && !text.node.parentElement?.closest(".input-label-placement-fixed");
      if (!rests) owner = owner.label;
    }
    give(owner, read);
    owner.cut ||= shortened.has(text.node);
    if (text.at.outer) give(text.at.outer, read);
  }
  const elements = [...found.elements.values()].flatMap((element) => {
    const shape = shapeOf(element);
    if (!shape || !area(shape)) return [];
    const seen = exposed(shape, element.at, solids);
    if (seen.share < 0.5 && !element.lines.length) return [];
    const icon = element.icon && exposed(element.icon, element.at, solids);
    const overlaid = solids.some((s) => s.layer > element.at.layer && element.node && area(meet(s.box, meet(boundsOf(element.node), element.at.clip))));
    const { key, lines, words, filled, caret, at } = element;
    return {
      key, lines, words, filled, caret, box: seen.box, group: at.group, layer: at.layer,
      icon: icon?.share >= 0.5 ? icon.box : null,
      cut: element.cut || seen.share < 0.9,
      covered: found.scrim > at.layer || seen.hidden > 0.1 || (!!element.veiled && overlaid),
    };
  });
  const groups = found.groups.map(({ key, parent, node, clip }) => ({ key, parent, box: meet(boundsOf(node), clip) }));
  return { elements, groups, strays };
}

async function show({ root, html, components }) {
  for (const [name, value] of Object.entries(root)) document.documentElement.setAttribute(name, value);
  document.body.innerHTML = html;
  await settle(components);
  const scroller = document.querySelector("[data-scroll]"), field = document.querySelector("[data-focus]");
  scroller.scrollTop = +scroller.dataset.scroll;
  if (field) {
    const input = partOf(field, "input");
    // The real caret blinks, so a steady one is drawn instead.
    input.style.setProperty("caret-color", "transparent", "important");
    input.focus({ preventScroll: true });
    if (scroller.contains(field)) {
      const floor = Math.min(boundsOf(scroller)[3], boundsOf(document.querySelector(".v-stage"))[3]);
      scroller.scrollTop += Math.max(0, boundsOf(field)[3] + 30 - floor) + Math.min(0, boundsOf(field)[1] - 24 - boundsOf(scroller)[1]);
    }
    await settle(components);
  }
  return measure();
}

// The screenshot, and the marks on it.

import { $, add } from "./dom.js";

// The largest canvas that every browser draws.
const MAX_SIDE = 16384;
const MAX_PIXELS = 4096 * 4096;
// The matrix that undoes each EXIF orientation, from 1 to 8.
const TURNS = [
  [1, 0, 0, 1], [-1, 0, 0, 1], [-1, 0, 0, -1], [1, 0, 0, -1],
  [0, 1, 1, 0], [0, 1, -1, 0], [0, -1, -1, 0], [0, -1, 1, 0],
];

export function showImage({ file, bitmap, orientation }, caption) {
  const [width, height] = orientation > 4 ? [bitmap.height, bitmap.width] : [bitmap.width, bitmap.height];
  const scale = Math.min(1, MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_PIXELS / (width * height)));
  const fit = (side) => Math.max(1, Math.floor(side * scale));
  const canvas = Object.assign($("pixels"), { width: fit(width), height: fit(height) });
  const context = canvas.getContext("2d");
  context.setTransform(...TURNS[orientation - 1], canvas.width / 2, canvas.height / 2);
  context.scale(scale, scale);
  context.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  bitmap.close();
  // A scrolling capture is shown at a readable width, not shrunk to a sliver.
  $("view").style.setProperty("--ratio", width / height < 0.4 ? 0.6 : width / height);
  $("view").hidden = false;
  $("view").scrollTop = 0;
  $("caption").textContent = caption ?? `${file.name} · ${width} × ${height}`;
  drawMarks(null);
}

// `reply` is from /v1/ask or /v1/screen.
export function drawMarks(reply) {
  $("marks").replaceChildren();
  if (!reply) return;
  const { width, height } = reply.screen;
  const mark = (className, [x1, y1, x2, y2]) => {
    const box = add($("marks"), "div", { className });
    const shares = { left: x1 / width, top: y1 / height, width: (x2 - x1) / width, height: (y2 - y1) / height };
    for (const [name, share] of Object.entries(shares)) box.style[name] = `${share * 100}%`;
    return box;
  };
  for (const group of reply.groups ?? []) mark("group", group.bounds);
  for (const element of reply.elements ?? []) {
    const box = mark("element", element.bounds);
    box.dataset.kind = element.kind;
    box.classList.toggle("inactive", element.covered || element.enabled === false);
    box.classList.toggle("at-edge", element.bounds[0] < width * 0.04); // Its number has no room outside.
    box.title = [element.kind, ...new Set([element.text, element.label])].filter(Boolean).join(" · ");
    add(box, "span", { textContent: element.id });
  }
  const { target } = reply;
  for (const { bounds } of reply.referents?.slice(target ? 1 : 0) ?? []) mark("referent", bounds);
  if (!target) return;
  const box = mark(`target ${reply.status}`, target.bounds);
  const [x1, y1, x2, y2] = target.bounds;
  const { style } = add(box, "div", { className: "tap" });
  style.left = `${((target.tap[0] - x1) / (x2 - x1)) * 100}%`;
  style.top = `${((target.tap[1] - y1) / (y2 - y1)) * 100}%`;
  bringIntoView(box);
}

// Only the screenshot scrolls, so the page does not move under someone who is typing.
function bringIntoView(box) {
  const view = $("view");
  const spare = view.clientHeight - box.offsetHeight;
  const above = box.offsetTop - view.scrollTop;
  if (above < 8 || above > spare - 8) view.scrollTop = box.offsetTop - spare / 2;
}

export function revealStage() {
  $("view").scrollIntoView({ block: "nearest" });
}

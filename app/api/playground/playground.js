// Whatever comes from the user or the gateway reaches the page through textContent, never as markup.
const $ = (id) => document.getElementById(id);
const STATUS = { grounded: "Grounded", unverified: "Unverified", not_on_screen: "Not on this screen" };
const VERDICT = { true: "True", false: "False", null: "Cannot tell" };
const MAX_CANVAS_SIDE = 4096;

let screen = null; // { file, id }; the id is known once the gateway has seen the file
let pending = null; // the AbortController of the question in flight
let choices = 0;

function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

// The screenshot

async function useFiles(files) {
  const hierarchy = files.find((file) => /\.(xml|json|uix)$/i.test(file.name));
  const image = files.find((file) => file !== hierarchy);
  if (image && !(await useImage(image))) return;
  if (hierarchy) {
    const transfer = new DataTransfer();
    transfer.items.add(hierarchy);
    $("hierarchy").files = transfer.files;
    $("more").open = true;
  }
}

async function useImage(file) {
  const choice = ++choices;
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (choice !== choices) return false;
  say($("problem"), bitmap ? "" : `${file.name} is not a readable PNG, JPEG or WebP image.`);
  if (!bitmap) return false;

  pending?.abort();
  if (screen) $("hierarchy").value = ""; // It described the previous screen.
  screen = { file, id: null };
  const { width, height } = bitmap;
  const scale = Math.min(1, MAX_CANVAS_SIDE / Math.max(width, height));
  const canvas = Object.assign($("pixels"), { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  // A scrolling capture is shown at a readable width, not shrunk to a sliver.
  $("screen").style.setProperty("--ratio", Math.max(width / height, 0.4));
  $("empty").hidden = true;
  $("screen").hidden = false;
  say($("caption"), `${file.name} · ${width} × ${height} · click to replace`);
  $("replies").replaceChildren();
  drawMarks(null);
  $("question").focus();
  return true;
}

function drawMarks(reply) {
  const marks = $("marks");
  marks.replaceChildren();
  if (!reply) return;
  const { width, height } = reply.screen;
  const margin = Math.min(width, height) / 120;
  marks.setAttribute("viewBox", `0 0 ${width} ${height}`);
  marks.setAttribute("class", reply.status);

  const add = (tag, attributes) => {
    const shape = marks.appendChild(document.createElementNS(marks.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  };
  const frame = ({ bounds }, role) => {
    if (!bounds) return;
    const [x1, y1, x2, y2] = bounds;
    const box = { x: x1 - margin, y: y1 - margin, width: x2 - x1 + 2 * margin, height: y2 - y1 + 2 * margin };
    for (const name of ["halo", role]) add("rect", { ...box, rx: margin * 2, class: name });
  };
  for (const referent of reply.referents) frame(referent, "referent");
  if (reply.target) {
    frame(reply.target, "target");
    add("circle", { cx: reply.target.tap[0], cy: reply.target.tap[1], r: margin * 1.8, class: "tap" });
  }
}

// The gateway

async function post(fields, asked, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  if (asked.id) body.set("screen_id", asked.id);
  else body.set("image", asked.file);
  const key = $("key").value.trim();
  const headers = new Headers(key ? { Authorization: `Bearer ${key}` } : {});
  const response = await fetch("v1/ask", { method: "POST", body, headers, signal }).catch(() => {
    throw new Error("The gateway cannot be reached, or a chosen file has changed since it was chosen.");
  });
  if (response.ok) return response;

  const error = (await response.json().catch(() => null))?.error;
  if (asked.id && error?.code === "screen_not_found") {
    asked.id = null;
    return post(fields, asked, signal);
  }
  if (response.status === 401) {
    $("more").open = true;
    $("key").focus();
  }
  throw new Error(error?.message ?? `The gateway answered ${response.status} ${response.statusText}.`);
}

// EventSource cannot POST, so the events are read here.
async function readReply(response, onText) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split(/\r?\n\r?\n/);
    rest = events.pop();
    for (const event of events) {
      // Not "." and "$", which also stop at separators that are legal inside JSON.
      const field = (name) => event.match(`(?:^|\n)${name}: ?([^\r\n]*)`)?.[1];
      const data = JSON.parse(field("data") ?? "null");
      if (field("event") === "delta") onText(data.text);
      if (field("event") === "result") return data;
      if (field("event") === "error") throw new Error(data.error.message);
    }
  }
  throw new Error("The connection closed before the reply was complete.");
}

// Replies

function select(card, reply) {
  for (const other of $("replies").children) other.ariaCurrent = other === card;
  drawMarks(reply);
}

function showReply(card, reply, milliseconds) {
  const part = (selector) => card.querySelector(selector);
  part(".answer").textContent = reply.answer;
  // A verdict's answer already holds its reason.
  say(part(".reason"), reply.answer.includes(reply.reason ?? "") ? "" : reply.reason);
  say(part(".status"), STATUS[reply.status]);
  part(".status").classList.add(reply.status);
  if (reply.task === "check") {
    say(part(".verdict"), VERDICT[reply.verdict]);
    part(".verdict").classList.add(String(reply.verdict));
  }
  const facts = {
    Tap: reply.target?.tap.join(", "),
    Confidence: reply.target && `${Math.round(reply.target.confidence * 100)}%`,
    Evidence: reply.target?.evidence,
    Time: milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`,
  };
  for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
    const pair = part("dl").appendChild(document.createElement("div"));
    pair.appendChild(document.createElement("dt")).textContent = name;
    pair.appendChild(document.createElement("dd")).textContent = value;
  }
  part("pre").textContent = JSON.stringify(reply, null, 2);
  part(".footer").hidden = false;
  part(".question").addEventListener("click", () => select(card, reply));
  select(card, reply);
}

function setPending(controller) {
  pending = controller;
  if (document.activeElement.matches("#ask, #stop")) $("question").focus(); // That button is about to hide.
  $("ask").hidden = Boolean(controller);
  $("stop").hidden = !controller;
}

async function ask() {
  const asked = screen;
  const fields = { stream: true };
  for (const id of ["question", "task", "resolution"]) fields[id] = $(id).value;
  if ($("hierarchy").files.length) fields.hierarchy = $("hierarchy").files[0];

  const card = $("reply").content.firstElementChild.cloneNode(true);
  card.querySelector(".question").textContent = fields.question;
  card.ariaBusy = true;
  $("replies").prepend(card);
  select(card, null);
  setPending(new AbortController());
  $("question").select();
  const { signal } = pending;
  const started = performance.now();
  try {
    const response = await post(fields, asked, signal);
    const reply = await readReply(response, (text) => card.querySelector(".answer").append(text));
    signal.throwIfAborted();
    asked.id = reply.screen.id;
    showReply(card, reply, performance.now() - started);
  } catch (error) {
    say(card.querySelector(".error"), signal.aborted ? "Stopped." : error.message);
  } finally {
    card.ariaBusy = false;
    setPending(null);
  }
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  say($("problem"), screen ? "" : "Choose a screenshot first.");
  if (screen && !pending) ask();
});
$("stop").addEventListener("click", () => pending?.abort());
$("image").addEventListener("change", ({ target }) => {
  useFiles([...target.files]);
  target.value = ""; // So that choosing the same path again, after a new capture, counts as a change.
});
document.addEventListener("paste", (event) => takeFiles(event, event.clipboardData));
document.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer));
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));

function takeFiles(event, transfer) {
  document.body.classList.remove("dragging");
  if (!transfer.files.length) return;
  event.preventDefault();
  useFiles([...transfer.files]);
}

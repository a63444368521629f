// What the user has chosen, and what each control does.

import { Card } from "./card.js";
import { $, say, setBadge } from "./dom.js";
import { send } from "./gateway.js";
import { readImage } from "./image.js";
import { showImage } from "./stage.js";

const SAMPLE = "playground/order.png";
const HIERARCHY_USE = { used: "Used", stale: "Stale", none: "Blank", broken: "Cannot be read" };

// { image, url, hierarchy, id }. Only the sample has a url. The gateway's id stands for the image and the
// hierarchy together, so a change to either makes a new object.
let screen = {};
let choices = 0;
const pending = new Set();

function useScreen({ image, url, hierarchy }) {
  screen = { image, url, hierarchy };
  $("samples").hidden = !url;
  $("attached").hidden = !hierarchy;
  $("attached-name").textContent = hierarchy ? `Hierarchy: ${hierarchy.name}` : "";
  say($("attached-use"), "");
}

async function useImage(file, url) {
  const choice = ++choices;
  const read = await readImage(file).catch((error) => error);
  if (choice !== choices) return false;
  say($("problem"), read instanceof Error ? read.message : "");
  if (read instanceof Error) return false;

  for (const { card } of pending) card.stop();
  pending.clear();
  $("replies").replaceChildren();
  // A hierarchy goes with the screenshot that it came with. One chosen over the sample is for the next.
  useScreen({ image: read.file, url, hierarchy: screen.image && !screen.url ? null : screen.hierarchy });
  showImage(read, url ? "A sample. Drop or paste your own." : null);
  return true;
}

async function useFiles(files) {
  const hierarchy = files.find((file) => /\.(xml|json|uix)$/i.test(file.name));
  const image = files.find((file) => file !== hierarchy);
  if (image && !(await useImage(image))) return;
  if (hierarchy) useScreen({ ...screen, hierarchy });
  $("question").focus();
}

async function run(route, fields) {
  say($("problem"), screen.image ? "" : "Choose a screenshot first.");
  const key = JSON.stringify([route, fields]);
  if (!screen.image || [...pending].some((other) => other.key === key && other.screen === screen)) return;

  const request = { route, fields, screen, key };
  const card = (request.card = new Card(request));
  let use;
  pending.add(request);
  try {
    const reply = await send(request, $("key").value.trim(), card.signal, (text) => card.append(text));
    card.show(reply);
    use = reply.hierarchy;
  } catch (error) {
    card.fail(error);
    if (error.code === "invalid_hierarchy") use = "broken";
    if (error.code === "invalid_api_key") {
      $("more").open = true;
      $("key").focus();
    }
  }
  pending.delete(request);
  if (use && request.screen === screen) setBadge($("attached-use"), HIERARCHY_USE[use], use);
}

function takeFiles(event, transfer) {
  document.body.classList.remove("dragging");
  if (!transfer.files.length) return;
  event.preventDefault();
  useFiles([...transfer.files]);
}

function onChoice(input, use) {
  input.addEventListener("change", () => {
    if (input.files.length) use(input.files[0]);
    input.value = ""; // So that choosing the same path again, after a new capture, counts as a change.
  });
}

// A quick reply may be there before the second click of a double click, which would then ask again.
function onSingleClick(element, action) {
  element.addEventListener("click", (event) => (event.detail > 1 ? event.preventDefault() : action?.(event)));
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run("v1/ask", Object.fromEntries(["question", "task", "resolution"].map((id) => [id, $(id).value])));
  if (document.activeElement === $("question")) $("question").select();
});
onSingleClick($("ask"));
onSingleClick($("elements"), () => run("v1/screen", {}));
for (const button of $("samples").children) {
  onSingleClick(button, () => {
    $("question").value = button.textContent;
    $("task").value = "auto";
    $("form").requestSubmit();
  });
}
onChoice($("image"), (file) => useFiles([file]));
onChoice($("hierarchy"), (hierarchy) => useScreen({ ...screen, hierarchy }));
$("detach").addEventListener("click", () => {
  useScreen({ ...screen, hierarchy: null });
  $("question").focus();
});
document.addEventListener("paste", (event) => takeFiles(event, event.clipboardData));
document.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer));
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));

const sample = await fetch(SAMPLE).then((response) => response.ok && response.blob()).catch(() => null);
if (sample && !choices) useImage(new File([sample], "order.png"), SAMPLE);

// One request and its reply, in the list of replies.

import { $, add, say, setBadge } from "./dom.js";
import { curl, python } from "./snippets.js";
import { drawMarks, revealStage } from "./stage.js";

const STATUS = { grounded: "Grounded", unverified: "Unverified", not_on_screen: "Not on this screen" };
const VERDICT = { true: "True", false: "False", null: "Cannot tell" };
const STALE = "The hierarchy is stale: it describes another screen, so only the pixels were used.";

export class Card {
  #root = $("reply").content.firstElementChild.cloneNode(true);
  #controller = new AbortController();
  #started = performance.now();
  #reply = null;
  signal = this.#controller.signal;

  constructor(request) {
    const keyed = Boolean($("key").value.trim());
    this.#part(".question").textContent = request.fields.question ?? "All elements";
    this.#part(".question").addEventListener("click", () => {
      this.#select();
      if ($("marks").children.length) revealStage();
    });
    this.#part(".stop").addEventListener("click", () => {
      this.#part(".question").focus(); // This button is about to hide.
      this.stop();
    });
    this.#part(".copy").addEventListener("click", () => this.#copy());
    this.#addTab("curl", curl(request, keyed));
    this.#addTab("Python", python(request, keyed));
    this.#root.ariaBusy = true;
    $("replies").prepend(this.#root);
    this.#select();
  }

  append(text) {
    this.#part(".answer").append(text);
  }

  stop() {
    this.#controller.abort();
  }

  show(reply) {
    this.#reply = reply;
    const milliseconds = performance.now() - this.#started;
    const answer = this.#part(".answer");
    answer.textContent = reply.elements ? reply.text || "Nothing was found on this screen." : reply.answer;
    answer.classList.toggle("outline", Boolean(reply.elements));
    // A verdict's answer may already hold its reason.
    say(this.#part(".reason"), answer.textContent.includes(reply.reason ?? "") ? "" : reply.reason);
    say(this.#part(".warning"), reply.hierarchy === "stale" ? STALE : "");
    setBadge(this.#part(".status"), STATUS[reply.status], reply.status);
    if (reply.task === "check") setBadge(this.#part(".verdict"), VERDICT[reply.verdict], reply.verdict);
    const facts = {
      Elements: reply.elements?.length,
      Tap: reply.target?.tap.join(", "),
      Confidence: reply.target && `${Math.round(reply.target.confidence * 100)}%`,
      Evidence: reply.target?.evidence,
      Time: milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`,
    };
    for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
      const pair = add(this.#part("dl"), "div");
      add(pair, "dt", { textContent: name });
      add(pair, "dd", { textContent: value });
    }
    this.#addTab("JSON", JSON.stringify(reply, null, 2));
    this.#root.ariaBusy = false;
    if (this.#root.ariaCurrent === "true") drawMarks(reply);
  }

  fail(error) {
    say(this.#part(".error"), this.signal.aborted ? "Stopped." : error.message);
    this.#root.ariaBusy = false;
  }

  #part(selector) {
    return this.#root.querySelector(selector);
  }

  #select() {
    for (const other of $("replies").children) other.ariaCurrent = other === this.#root;
    drawMarks(this.#reply);
  }

  #addTab(name, text) {
    const tabs = this.#part(".tabs");
    const tab = add(tabs, "button", { type: "button", textContent: name, ariaExpanded: false });
    tab.addEventListener("click", () => {
      const opens = tab.ariaExpanded === "false";
      for (const other of tabs.children) other.ariaExpanded = opens && other === tab;
      this.#part(".code").hidden = !opens;
      this.#part("pre").textContent = text;
      this.#part(".copy").textContent = "Copy";
    });
  }

  async #copy() {
    const code = this.#part("pre");
    let copied = true;
    try {
      await navigator.clipboard.writeText(code.textContent);
    } catch {
      // A page that comes from another machine over plain HTTP has no `navigator.clipboard`.
      getSelection().selectAllChildren(code);
      copied = document.execCommand("copy");
    }
    this.#part(".copy").textContent = copied ? "Copied" : "Selected";
  }
}

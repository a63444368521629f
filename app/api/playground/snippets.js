// A request as curl and as Python. Every question and file name is quoted, and the API key is never written out.

const BASE = new URL(".", location.origin + location.pathname).href;

const given = (fields) => Object.entries(fields).filter(([name, value]) => name === "question" || value !== "auto");

// A pasted control character would act on the terminal, so it is written as an escape.
function shell(text) {
  const escape = (character) => `'$'\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}''`;
  return `'${text.replaceAll("'", "'\\''").replace(/[\0-\x1f\x7f]/g, escape)}'`;
}

// curl has its own quotes for a name with ";" or ",", and reads its input for the name "-".
function upload(field, { name }) {
  const path = /^\w[\w. -]*\w$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${shell(`${field}=@${path}`)}`;
}

export function curl({ route, fields, screen }, keyed) {
  return [
    screen.url ? `curl -sS ${shell(BASE + screen.url)} |\n` : "",
    [
      `curl -sS ${shell(BASE + route)}`,
      keyed && '-H "Authorization: Bearer $VGA_API_KEY"',
      screen.url ? "-F image=@-" : upload("image", screen.image),
      screen.hierarchy && upload("hierarchy", screen.hierarchy),
      // With -F, a question that starts with "@" or "<" would name a file to send.
      ...given(fields).map(([name, value]) => `--form-string ${shell(`${name}=${value}`)}`),
    ].filter(Boolean).join(" \\\n  "),
  ].join("");
}

export function python({ route, fields, screen }, keyed) {
  const quote = JSON.stringify; // Python reads a JSON string as the same text.
  const read = ({ name }) => `Path(${quote(name)}).read_bytes()`;
  const options = given(fields).map(([name, value]) => (name === "question" ? "" : `${name}=`) + quote(value));
  const call = ["image", ...options, screen.hierarchy && `hierarchy=${read(screen.hierarchy)}`].filter(Boolean);
  const paragraphs = [
    [keyed && "import os", (!screen.url || screen.hierarchy) && "from pathlib import Path"],
    [screen.url && "import httpx", "from vga_client import Client  # pip install ./client"],
    [
      `image = ${screen.url ? `httpx.get(${quote(BASE + screen.url)}).content` : read(screen.image)}`,
      `with Client(${quote(BASE.slice(0, -1))}${keyed ? ', os.environ["VGA_API_KEY"]' : ""}) as vga:`,
      ...(route === "v1/ask"
        ? [`    reply = vga.ask(${call.join(", ")})`, "print(reply.status, reply.answer)"]
        : [`    document = vga.screen(${call.join(", ")})`, "print(document.text)"]),
    ],
  ];
  return paragraphs.map((lines) => lines.filter(Boolean).join("\n")).filter(Boolean).join("\n\n");
}

// Sends one request to the gateway, and reads its reply.

export async function send(request, key, signal, onText) {
  const streams = request.route === "v1/ask";
  const response = await post(request, streams ? { stream: true } : {}, key, signal);
  const reply = await (streams ? readEvents(response, onText) : response.json());
  signal.throwIfAborted();
  request.screen.id = reply.screen.id;
  return reply;
}

async function post(request, options, key, signal) {
  const { id, image, hierarchy } = request.screen;
  const body = new FormData();
  const fields = { ...request.fields, ...options, ...(id ? { screen_id: id } : { image, hierarchy }) };
  for (const [name, value] of Object.entries(fields)) if (value) body.set(name, value);
  if (/[^ -~]/.test(key)) throw refusal({ message: "The API key may hold only ASCII.", code: "invalid_api_key" });
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(request.route, { method: "POST", body, headers, signal }).catch(() => {
    const changed = hierarchy && !id ? `, or ${hierarchy.name} has changed since it was chosen` : "";
    throw new Error(`The gateway cannot be reached${changed}.`);
  });
  if (response.ok) return response;

  const error = (await response.json().catch(() => null))?.error;
  if (id && error?.code === "screen_not_found") {
    request.screen.id = null;
    return post(request, options, key, signal);
  }
  throw refusal({ message: `The gateway answered ${response.status} ${response.statusText}.`, ...error });
}

function refusal({ message, code }) {
  return Object.assign(new Error(message), { code });
}

// EventSource cannot POST, so the events are read here.
async function readEvents(response, onText) {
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
      if (field("event") === "error") throw refusal(data.error);
    }
  }
  throw new Error("The connection closed before the reply was complete.");
}

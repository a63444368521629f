// Runs beside the clients' packages: from_npm.mjs CLIENT BASE_URL IMAGE QUESTION. Prints the reply as JSON.
import { readFileSync } from "node:fs";

const [name, url, path, question] = process.argv.slice(2);
const image = readFileSync(path).toString("base64");

// Through the function that makes all of Midscene's model calls. Its planner needs a model that writes its format.
async function withMidscene() {
  const { callAI, getModelRuntime } = await import("@midscene/core/ai-model");
  const { ModelConfigManager } = await import("@midscene/shared/env");
  const settings = new ModelConfigManager({
    MIDSCENE_MODEL_BASE_URL: url,
    MIDSCENE_MODEL_API_KEY: "none",
    MIDSCENE_MODEL_NAME: "vga",
    MIDSCENE_MODEL_FAMILY: "qwen3-vl",
  });
  const content = [
    { type: "text", text: question },
    { type: "image_url", image_url: { url: `data:image/png;base64,${image}`, detail: "high" } },
  ];
  const reply = await callAI([{ role: "user", content }], getModelRuntime(settings.getModelConfig("default")));
  if (!(reply.usage.prompt_tokens > 0)) throw new Error("The reply has no usage.");
  return reply.content;
}

async function withUiTars() {
  const { UITarsModel } = await import("@ui-tars/sdk/core");
  const reply = await new UITarsModel({ baseURL: url, apiKey: "none", model: "vga" }).invoke({
    conversations: [
      { from: "human", value: "<image>" },
      { from: "human", value: question },
    ],
    images: [image],
    screenContext: { width: 1080, height: 1920 },
    uiTarsVersion: "1.5", // asks for 65,535 tokens
  });
  return reply.prediction;
}

// Through /v1/responses: a structured reply, a tool call and its result, then a stream.
async function withVercel() {
  const { generateText, jsonSchema, Output, stepCountIs, streamText, tool } = await import("ai");
  const { createOpenAI } = await import("@ai-sdk/openai");
  const content = [
    { type: "text", text: question },
    { type: "image", image, mediaType: "image/png" },
  ];
  const request = {
    model: createOpenAI({ baseURL: url, apiKey: "none" })("vga"),
    messages: [{ role: "user", content }],
    maxOutputTokens: 60,
    providerOptions: { openai: { store: false } }, // or it sends earlier replies as references
  };
  const schema = jsonSchema({
    type: "object",
    properties: { total: { type: "string", enum: ["$22.00", "$24.50", "$2.50"] } },
    required: ["total"],
    additionalProperties: false,
  });
  const { output } = await generateText({ ...request, output: Output.object({ schema }) });
  if (!output.total) throw new Error("The structured reply has no total.");
  const { steps } = await generateText({
    ...request,
    tools: { report: tool({ inputSchema: schema, strict: true, execute: async () => "Reported." }) },
    prepareStep: ({ stepNumber }) => ({ toolChoice: stepNumber ? "none" : { type: "tool", toolName: "report" } }),
    stopWhen: stepCountIs(2),
  });
  if (steps.length !== 2 || !steps[0].toolResults.length) throw new Error("The tool was not called.");
  return await streamText(request).text;
}

const clients = { "@midscene/core": withMidscene, "@ui-tars/sdk": withUiTars, ai: withVercel };
console.log(JSON.stringify(await clients[name]()));

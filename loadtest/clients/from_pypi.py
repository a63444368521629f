"""Runs in the clients' environment: from_pypi.py CLIENT BASE_URL IMAGE QUESTION. Prints the reply."""

import asyncio
import base64
import json
import sys
from pathlib import Path
from typing import Any, Literal

Total = Literal["$22.00", "$24.50", "$2.50"]


def data_url(image: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(image).decode()


def content(image: bytes, question: str) -> Any:
    url = data_url(image)
    return [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]


def with_openai(url: str, image: bytes, question: str) -> Any:
    from openai import OpenAI

    reply = OpenAI(base_url=url, api_key="none").chat.completions.create(
        model="vga", messages=[{"role": "user", "content": content(image, question)}]
    )
    return reply.choices[0].message.content


def with_langchain(url: str, image: bytes, question: str) -> Any:
    """Plainly, then for a structured reply, then for a tool call."""
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(base_url=url, api_key="none", model="vga", max_tokens=60)
    messages = [{"role": "user", "content": content(image, question)}]
    schema = {
        "title": "report",
        "description": "Reports the total",
        "type": "object",
        "properties": {"total": {"type": "string", "enum": ["$22.00", "$24.50", "$2.50"]}},
        "required": ["total"],
        "additionalProperties": False,
    }
    for method in ("json_schema", "function_calling"):
        reply = model.with_structured_output(schema, method=method, strict=True).invoke(messages)
        assert reply.keys() == {"total"}, reply
    return model.invoke(messages).content


def with_mobilerun(url: str, image: bytes, question: str) -> Any:
    from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
    from mobilerun.agent.utils.inference import acall_with_retries
    from mobilerun.agent.utils.llm_picker import load_llm

    model = load_llm(
        "OpenAILike", model="vga", api_base=url, api_key="none", is_chat_model=True, temperature=0
    )
    message = ChatMessage(role="user", blocks=[TextBlock(text=question), ImageBlock(image=image)])
    return asyncio.run(acall_with_retries(model, [message], retries=1, stream=True)).message.content


async def _run_agents(url: str, image: bytes, question: str) -> Any:
    from agents import Agent, ModelSettings, OpenAIProvider, RunConfig, Runner, function_tool
    from pydantic import BaseModel

    class Report(BaseModel):
        total: Total

    reported = []

    def report(total: Total) -> str:
        """Reports the total."""
        reported.append(total)
        return "Reported."

    provider = OpenAIProvider(base_url=url, api_key="none")
    config = RunConfig(model_provider=provider, tracing_disabled=True)
    picture = {"type": "input_image", "image_url": data_url(image), "detail": "auto"}
    given: Any = [{"role": "user", "content": [{"type": "input_text", "text": question}, picture]}]
    agent = Agent(name="reader", model="vga", model_settings=ModelSettings(max_tokens=60))

    shaped = await Runner.run(agent.clone(output_type=Report), given, run_config=config)
    assert isinstance(shaped.final_output, Report), shaped
    forced = ModelSettings(max_tokens=60, tool_choice="report")
    await Runner.run(
        agent.clone(tools=[function_tool(report)], model_settings=forced), given, run_config=config
    )
    assert reported
    streamed = Runner.run_streamed(agent, given, run_config=config)
    async for _ in streamed.stream_events():
        pass
    return streamed.final_output


def _use_its_client(url: str) -> None:
    """What an agent's author reaches through the `openai` client under the SDK."""
    from openai import OpenAI

    client = OpenAI(base_url=url, api_key="none", max_retries=0)
    (listed,) = client.models.list()
    assert client.models.retrieve(listed.id) == listed

    def tokens(said: Any) -> Any:
        turns = [("user", "Pay."), ("assistant", [said]), ("user", "Why not?")]
        given: Any = [{"type": "message", "role": role, "content": parts} for role, parts in turns]
        usage = client.responses.create(model="vga", input=given, max_output_tokens=1).usage
        assert usage
        return usage.input_tokens

    assert tokens({"type": "refusal", "refusal": "I cannot."}) == tokens(
        {"type": "output_text", "text": "I cannot.", "annotations": []}
    )
    empty = {"type": "object", "properties": {}, "additionalProperties": False}
    tools: Any = [
        {"type": "function", "name": n, "parameters": empty, "strict": True} for n in ("tap", "back")
    ]
    choice: Any = {
        "type": "allowed_tools",
        "mode": "required",
        "tools": [{"type": "function", "name": "back"}],
    }
    reply = client.responses.create(
        model="vga",
        input="Tap.",
        tools=tools,
        tool_choice=choice,
        parallel_tool_calls=False,
        max_output_tokens=60,
    )
    assert [item.name for item in reply.output if item.type == "function_call"] == ["back"], reply


def with_agents(url: str, image: bytes, question: str) -> Any:
    """Through /v1/responses: a structured reply, a tool call and its result, then a stream."""
    _use_its_client(url)
    return asyncio.run(_run_agents(url, image, question))


if __name__ == "__main__":
    name, url, path, question = sys.argv[1:]
    ask = {
        "openai": with_openai,
        "langchain-openai": with_langchain,
        "mobilerun": with_mobilerun,
        "openai-agents": with_agents,
    }[name]
    print("\n" + json.dumps(ask(url, Path(path).read_bytes(), question)))

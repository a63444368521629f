"""What the model says before anything checks it, through a gateway's chat endpoint."""

import json
from collections.abc import Iterable
from pathlib import Path

import httpx
from pydantic import BaseModel

from screens.language.task import Task
from screens.prompt.families import Family
from screens.prompt.prompter import instruction
from training.common.chat import image_part
from training.common.jsonfile import read_rows
from vga_common.types import Json

Asked = tuple[str, Task, str]
"""A screen's file name, the task and the question."""


class RawCompletion(BaseModel):
    image: str
    task: Task
    question: str
    said: str
    logprobs: list[Json]


def collect(url: str, family: Family, folder: Path, wanted: Iterable[Asked], log: Path) -> None:
    """Append the replies that `log` lacks, so that a stopped run goes on where it was."""
    known = read_replies(log) if log.exists() else {}
    with httpx.Client(base_url=url, timeout=600) as client, log.open("a") as file:
        for image, task, question in sorted(set(wanted) - known.keys()):
            picture = image_part((folder / image).read_bytes(), "image/jpeg")
            content = [picture, {"type": "text", "text": instruction(family, task, question)}]
            body = {"messages": [{"role": "user", "content": content}], "logprobs": True, "top_logprobs": 10}
            response = client.post(
                "/v1/chat/completions", json=body | {"max_tokens": 1 if task == "check" else 28}
            )
            choice = response.raise_for_status().json()["choices"][0]
            said, logprobs = choice["message"]["content"], choice["logprobs"]["content"]
            reply = RawCompletion(image=image, task=task, question=question, said=said, logprobs=logprobs)
            print(json.dumps(reply.model_dump()), file=file, flush=True)


def read_replies(log: Path) -> dict[Asked, RawCompletion]:
    replies = (row.parse(RawCompletion) for row in read_rows(log))
    return {(reply.image, reply.task, reply.question): reply for reply in replies}

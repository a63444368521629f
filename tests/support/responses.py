import openai
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from tests.support.images import data_url

_EVENT = TypeAdapter(ResponseStreamEvent)


def sdk(client):
    return openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="none", max_retries=0)


def respond(client, given="Hi", **options):
    return client.post("/v1/responses", json={"input": given, "max_output_tokens": 4} | options)


def input_image(data, detail="low"):
    return {"type": "input_image", "image_url": data_url(data), "detail": detail}


def checked(events):
    """The events as the SDK's types. The SDK itself builds them without checking."""
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    return [_EVENT.validate_python(event, strict=True) for event in events]

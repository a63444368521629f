"""More stop strings than vLLM takes."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from app.engines.base import Chunk, Usage, joined
from app.engines.vllm.wire import until_stop
from tests.support.http import chat, gateway_client
from tests.support.images import text_part
from tests.support.stand_in import stand_in


@given(st.lists(st.text("abc", max_size=4)), st.lists(st.text("abc", min_size=1, max_size=4), min_size=1))
def test_the_cut_does_not_depend_on_how_the_text_arrives(pieces, stops):
    async def source():
        for count, piece in enumerate(pieces, 1):
            yield Chunk(piece, usage=Usage(9, 0, count))
        yield Chunk(finish_reason="length")

    async def run():
        return [chunk async for chunk in until_stop(source(), stops)]

    text, chunks = "".join(pieces), asyncio.run(run())
    starts = (text[:end] for end in range(len(text) + 1))
    cuts = (start.removesuffix(stop) for start in starts for stop in stops if start.endswith(stop))
    expected, whole = next(cuts, text), joined(chunks)
    assert (whole.text, whole.finish_reason) == (expected, "length" if expected == text else "stop")
    assert sum(chunk.usage is not None for chunk in chunks) == bool(pieces)  # Each one is added to a metric.


def test_vllm_gets_up_to_four_and_is_hung_up_on_at_one_of_sixteen(tiny):
    stops = [*"0123456789ABCDE", "i"]
    with stand_in(tiny) as engine, gateway_client(model=str(tiny), vllm_url=engine.url) as client:
        chat(client, text_part("Hi"), stop=stops[:4]).raise_for_status()
        engine.faults = ["never ends"]
        (choice,) = chat(client, text_part("Hi"), stop=stops).json()["choices"]
        assert (choice["message"]["content"], choice["finish_reason"]) == ("H", "stop")
        assert engine.hung_up.wait(20)
        assert [body["stop"] for body in engine.bodies] == [stops[:4], []]

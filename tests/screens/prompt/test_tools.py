import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.prompt.tools import written_call


@pytest.mark.parametrize(
    ("form", "call"),
    [
        ("hermes", '{"name": "tap", "arguments": {"at": [1, 2], "why": "é"}}'),
        (
            "qwen3_xml",
            "<function=tap>\n<parameter=at>\n[1, 2]\n</parameter>\n"
            "<parameter=why>\né\n</parameter>\n</function>",
        ),
    ],
)
def test_an_earlier_call_is_written_as_the_model_writes_it(form, call):
    assert written_call(form, "tap", '{"at": [1, 2], "why": "é"}') == f"<tool_call>\n{call}\n</tool_call>"


@given(st.text() | st.sampled_from(["[1]", '{"a": "\\ud800"}', '{"a": ', "[" * 100_000]))
def test_any_arguments_give_a_whole_call(arguments):
    assert written_call("qwen3_xml", "tap", arguments).encode().endswith(b"</function>\n</tool_call>")

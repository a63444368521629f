import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from training.common.jsonfile import read_rows
from vga_common.errors import InputError


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.dictionaries(st.text(), st.text() | st.just("a\u2028b\x85c")), min_size=1, max_size=3),
    newline=st.sampled_from(["\n", "\r\n", "\n \n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    as_list=st.booleans(),
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path_factory, rows, newline, encoding, as_list):
    lines = [json.dumps(value, ensure_ascii=False) for value in ([rows] if as_list else rows)]
    path = tmp_path_factory.mktemp("rows") / "rows.txt"
    path.write_bytes((newline + newline.join(lines)).encode(encoding))
    assert [row.fields for row in read_rows(path)] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no rows"),
        (b"[]", "has no rows"),
        (b'{}\n\n{"a": }', "line 3, column 7"),
        (b"[{},\n{]", "line 2, column 2"),
        (b"[{}, 3]", "item 2: a row must be a JSON object"),
        ('{"a": "caf\xe9"}'.encode("cp1252"), "not UTF-8"),
        pytest.param(b"[" * 100_000, "unreadable JSON", id="deep"),
    ],
)
def test_errors_name_the_place(tmp_path, content, message):
    (tmp_path / "rows").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / "rows")


def test_utf_16_from_powershell_gives_the_same_rows(tmp_path):
    (tmp_path / "rows").write_bytes('{"a": "caf\xe9"}\r\n{"a": 2}\r\n'.encode("utf-16"))
    assert [row.fields for row in read_rows(tmp_path / "rows")] == [{"a": "caf\xe9"}, {"a": 2}]

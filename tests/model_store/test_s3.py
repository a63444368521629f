"""What only S3 has. The tests that take the `store` fixture run on it too."""

import pytest

from model_store.backends.s3 import PART_BYTES, S3Backend
from model_store.store import Store
from model_store.streams import Source
from vga_common.errors import InputError

pytestmark = pytest.mark.s3


@pytest.mark.parametrize("size", [10, 2 * PART_BYTES + 1])
def test_a_file_that_changes_between_hashing_and_sending_is_not_stored(s3_url, size):
    backend, readings = S3Backend(s3_url), iter([[b"a" * size], [b"b" * size]])
    with pytest.raises(InputError, match="changed while"):
        backend.put_blob("blobs", Source("weights", size, lambda: next(readings)), iter)
    assert backend.children("blobs") == []


def test_a_repeated_write_is_not_a_lost_race(s3_url):
    backend = S3Backend(s3_url)
    assert [backend.create("key", data) for data in (b"mine", b"mine", b"theirs")] == [True, True, False]
    assert backend.read("key") == b"mine"


def test_a_wrong_key_is_an_error_that_does_not_repeat_it(s3_url, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    with pytest.raises(OSError, match=f"(?s)The store {s3_url} failed.*403") as error:
        Store(s3_url).names()
    assert "not-the-secret" not in str(error.value)


def test_a_missing_bucket_is_not_an_empty_store(s3_url):
    with pytest.raises(OSError, match="NoSuchBucket"):
        Store("s3://no-such-bucket/models").names()

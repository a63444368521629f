"""A store in an S3 bucket. Credentials, region and endpoint come from the usual AWS_* variables."""

import hashlib
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import S3Store

from model_store.streams import Chunk, Meter, Source, sha256_of, tapped
from vga_common.errors import InputError

PART_BYTES = 8 * 2**20
RANGE_BYTES = 4 * 2**20  # With 8 MiB, a pull of four files would peak near 300 MB of memory.
PARTS_IN_FLIGHT = 2
MAX_PARTS = 10_000
# obstore reads these itself, and prefers the first. It must still be told to allow plain HTTP.
_ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")


class S3Backend:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        endpoint = next(filter(None, map(os.environ.get, _ENDPOINT_VARIABLES)), "")
        with self._errors():
            self._bucket = S3Store.from_url(
                self.url,
                client_options={
                    "allow_http": endpoint.startswith("http://"),
                    "timeout": timedelta(minutes=2),
                },
                retry_config={"max_retries": 5},
            )

    def children(self, prefix: str) -> list[str]:
        with self._errors():
            listing = self._bucket.list_with_delimiter(prefix or None)
        keys = [*listing["common_prefixes"], *(item["path"] for item in listing["objects"])]
        return sorted(key.rpartition("/")[2] for key in keys)

    def size(self, key: str) -> int | None:
        with self._errors(), suppress(FileNotFoundError):
            return self._bucket.head(key)["size"]
        return None

    def read(self, key: str) -> bytes | None:
        with self._errors(), suppress(FileNotFoundError):
            return bytes(self._bucket.get(key).bytes())
        return None

    def stream(self, key: str, size: int) -> Iterator[Chunk]:
        # Ranges are fetched ahead of the reader, and each is timed out and retried by itself.
        def fetch(start: int) -> Chunk:
            with self._errors():
                return memoryview(
                    self._bucket.get_range(key, start=start, end=min(start + RANGE_BYTES, size))
                )

        ahead: deque[Future[Chunk]] = deque()
        with ThreadPoolExecutor(PARTS_IN_FLIGHT) as pool:
            for start in range(0, size, RANGE_BYTES):
                ahead.append(pool.submit(fetch, start))
                if len(ahead) > PARTS_IN_FLIGHT:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()

    def create(self, key: str, data: bytes) -> bool:
        with self._errors():
            try:
                self._bucket.put(key, data, mode="create")
            except AlreadyExistsError:
                # A retry after a lost reply meets our own write. Records carry a time, so no other is equal.
                return self.read(key) == data
        return True

    def put_blob(self, prefix: str, source: Source, meter: Meter) -> str:
        # The key is the hash, so the source is read once to name it and once to send it.
        sha256 = sha256_of(source.read())
        key = f"{prefix}/{sha256}"
        if self.size(key) == source.size and sha256_of(meter(self.stream(key, source.size))) == sha256:
            return sha256

        def unchanged() -> Iterator[Chunk]:
            digest = hashlib.sha256()
            yield from tapped(meter(source.read()), digest.update)
            if digest.hexdigest() != sha256:
                raise InputError(f"{source.path} changed while it was being added.")

        with self._errors():
            if source.size <= PART_BYTES:
                self._bucket.put(key, b"".join(unchanged()), use_multipart=False)
            else:
                part_bytes = max(PART_BYTES, source.size // MAX_PARTS + 1)
                self._bucket.put(key, unchanged(), chunk_size=part_bytes, max_concurrency=PARTS_IN_FLIGHT)
        return sha256

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            cause = str(error).partition("\n\nDebug source:")[0]
            raise OSError(f"The store {self.url} failed: {cause}") from error

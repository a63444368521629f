"""Runs many slow requests in parallel, and journals the results so that a stopped run resumes."""

import hashlib
import json
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from training.common.chat import RequestError
from training.common.parallel import progress

Result = TypeVar("Result", bound=BaseModel)


class Runner:
    def __init__(self, folder: Path, concurrency: int) -> None:
        self._folder = folder
        self._concurrency = concurrency
        self._journals: set[Path] = set()

    def run(
        self,
        label: str,
        work: Callable[[int], Result],
        result_type: type[Result],
        groups: Iterable[Sequence[int]],
        identity: object,
    ) -> tuple[dict[int, Result], dict[int, str]]:
        """The results and the failures, by index. A group's indexes run in turn.

        `identity` is everything that decides the results; earlier ones are reused only when it is equal.
        """
        name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:24]
        journal = self._folder / f"unfinished-{name}.jsonl"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._journals.add(journal)
        results = _read(journal, result_type)
        failures: dict[int, str] = {}
        todo = [[index for index in group if index not in results] for group in groups]
        lock, stop = threading.Lock(), threading.Event()
        if results:
            print(f"Resuming: {len(results)} rows are already done.", file=sys.stderr)
        bar = progress(label, len(results) + sum(map(len, todo)), len(results))

        def run_group(group: list[int]) -> None:
            for index in group:
                if stop.is_set():
                    return
                try:
                    results[index] = work(index)
                except RequestError as error:
                    failures[index] = str(error)
                with lock:
                    if index in results:
                        # The newline comes first, so that a line torn by a kill spoils no other.
                        file.write(f"\n{json.dumps([index, results[index].model_dump()])}")
                        file.flush()
                    advance()

        with journal.open("a") as file, bar as advance, ThreadPoolExecutor(self._concurrency) as pool:
            try:
                for future in as_completed([pool.submit(run_group, group) for group in todo]):
                    future.result()
            finally:
                stop.set()
        return results, failures

    def finish(self) -> None:
        """Deletes the journals, because a server can change in ways that its version does not show."""
        for journal in self._journals:
            journal.unlink(missing_ok=True)


def _read(journal: Path, result_type: type[Result]) -> dict[int, Result]:
    results = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):  # A torn line; its row is asked again.
            index, fields = json.loads(line)
            results[index] = result_type.model_validate(fields)
    return results

"""A conversation as the tokens that serving would make of it, with its answers marked."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screens.prompt.families import read_config
from screens.prompt.prompter import Picture, Prompter, Turn, instruction
from training.fac.batches.samples import Example
from vga_common.errors import InputError

Ints = NDArray[np.int32]


class Encoded(NamedTuple):
    ids: Ints
    answers: Ints
    """The places in `ids` that are learnt: each answer, and the token that ends it."""


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.prompter = Prompter(folder)
        model = read_config(folder, "config.json")
        configs = (read_config(folder, "generation_config.json"), model, model.get("text_config", {}))
        ends: Any = next((c["eos_token_id"] for c in configs if c.get("eos_token_id") is not None), [])
        self.ends = set(ends) if isinstance(ends, list) else {ends}

    def encode(self, example: Example, picture: Picture | None) -> Encoded:
        turns: list[Turn] = [Turn("user", (picture,))] if picture else []
        prompts = []
        for question, answer in example.exchanges:
            asked = instruction(self.prompter.family, example.task, question) if example.task else question
            turns.append(Turn("user", (asked,)))
            prompts.append(self._ids(turns))
            turns.append(Turn("assistant", (answer.strip(),)))
        # One more question, so that the template closes the last answer as it does the others.
        whole = self._ids([*turns, Turn("user", ("?",))])
        answers: list[int] = []
        for prompt in prompts:
            end = next((i for i in range(len(prompt), len(whole)) if whole[i] in self.ends), None)
            if end is None or whole[: len(prompt)] != prompt:
                raise InputError(
                    "The model's chat template does not write an answer as its prompt, then the text, then "
                    "the model's eos_token_id. A model trained on it would not learn to stop."
                )
            answers += range(len(prompt), end + 1)
        return Encoded(np.array(whole[: answers[-1] + 1], np.int32), np.array(answers, np.int32))

    def _ids(self, turns: list[Turn]) -> list[int]:
        # There is no context limit here, so that the prompter cuts nothing.
        return self.prompter.build(turns, sys.maxsize).token_ids

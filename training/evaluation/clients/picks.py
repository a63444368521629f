"""The path on which the model picks an element by number, put together from a gateway's endpoints.

A gateway takes that path only once it has been measured, so no request can ask for it.
"""

import time
from contextlib import suppress
from dataclasses import dataclass

from screens.prompt.picking import PICK_TOKENS, as_proposal, pick_format, pick_question
from screens.prompt.template import ChatTemplate
from training.common.datasets import Row
from training.evaluation.clients.baseline import conversation
from training.evaluation.clients.gateway import Gateway, TooLong
from training.evaluation.clients.prediction import Prediction


@dataclass(frozen=True)
class Picks:
    gateway: Gateway
    template: ChatTemplate

    @property
    def identity(self) -> dict[str, str | bool | None]:
        return self.gateway.identity | {"resolution": "anyres", "screen_text": False, "picks": True}

    def ask(self, row: Row) -> Prediction:
        started = time.perf_counter()
        screen, said = self.gateway.screen(row), ""
        if screen.boxes:
            question = pick_question(self.template, screen.outline, row.question)
            messages, shape = conversation(row, question, (), detail="high"), pick_format(len(screen.boxes))
            with suppress(TooLong):
                said, _ = self.gateway.chat(messages, PICK_TOKENS, response_format=shape)
        proposal = as_proposal(said, screen.boxes, screen.size) or " "  # A form's empty field is left out.
        reply = self.gateway.ask(row, proposal=proposal, proposal_scale="pixels")
        # The last request ran no model, so its time and tokens are not the path's.
        return reply.model_copy(update={"seconds": round(time.perf_counter() - started, 3), "usage": None})

"""What a request costs a gateway in front of LLaVA-NeXT: python -m loadtest.deploy.gateway_cpu SCREENS_DIR

The gateway's work does not depend on the model's weights, so real vLLM serves a tiny random one.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from loadtest.benchmarks.compare import launch
from loadtest.benchmarks.compare.contenders import user
from loadtest.benchmarks.compare.inputs import Screens
from loadtest.benchmarks.compare.workloads import QUESTIONS
from loadtest.deploy.capacity import REPLY_TOKENS
from loadtest.deploy.node import tiny_version


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Real screenshots.")],
    count: Annotated[int, typer.Option(min=1, help="Screens for each path.")] = 20,
) -> None:
    screens = Screens.shuffled(folder)
    with tempfile.TemporaryDirectory() as temporary:
        tiny_version(Path(temporary))
        model = str(Path(temporary, "tiny"))
        with launch.vga_engine(model, {}) as engine, launch.gateway(model, engine) as front:
            gateway = replace(front, engine=None)

            def cost(ocr: bool, image: bytes, question: str) -> float:
                before = gateway.cpu_seconds()
                if ocr:
                    gateway.ask(image, question, max_tokens=str(REPLY_TOKENS))
                else:
                    gateway.chat([user(image, question)], REPLY_TOKENS)
                return gateway.cpu_seconds() - before

            print("| Core-seconds | New screen | Follow-up |\n|---|---|---|")
            for name, ocr in (("Chat, without OCR", False), ("`/v1/ask`, with OCR", True)):
                screens.position = 0
                images = [screens.next((1080, 2400)) for _ in range(count + 1)]
                _, *warm = ([cost(ocr, image, question) for question in QUESTIONS[:2]] for image in images)
                print(f"| {name} | {' | '.join(f'{mean(each):.3f}' for each in zip(*warm, strict=True))} |")


if __name__ == "__main__":
    typer.run(main)

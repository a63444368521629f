"""`vga eval`."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vga_common.errors import InputError


def evaluate(
    dataset: Annotated[
        Path, Argument(help="Grounding, ScreenSpot, ScreenQA, statements, extract, GUI Bench or LLaVA JSON.")
    ],
    url: Annotated[str | None, Option(help="A running gateway. Without it, one is started.")] = None,
    model: Annotated[
        str | None, Option(help="The model to start, or its name on the baseline server.")
    ] = None,
    images: Annotated[
        Path | None, Option(help="The folder of the screens.", show_default="the dataset's folder")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder for the results.", show_default="vga-eval/DATASET")
    ] = None,
    task: Annotated[
        Literal["auto", "answer", "locate", "check", "extract"] | None,
        Option(help="The task to send.", show_default="the dataset's own"),
    ] = None,
    resolution: Annotated[Literal["auto", "336", "anyres"], Option(help="The resolution to send.")] = "auto",
    screen_text: Annotated[
        bool | None, Option(help="Put the screen's text in the prompt.", show_default="the gateway's choice")
    ] = None,
    hierarchy: Annotated[bool, Option(help="Send the hierarchies that rows name.")] = True,
    limit: Annotated[int | None, Option(min=1, help="Ask only the first N questions.")] = None,
    concurrency: Annotated[int, Option(min=1, max=256, help="Screens in flight at once.")] = 2,
    count_failures: Annotated[
        bool, Option("--count-failures", help="Score failed requests as misses.")
    ] = False,
    record: Annotated[bool, Option("--record", help="Attach the scores to the store's version.")] = False,
    judge_url: Annotated[str | None, Option(help="An OpenAI-compatible server that marks answers.")] = None,
    judge_model: Annotated[str | None, Option(help="The judge, if that server has several models.")] = None,
    baseline_url: Annotated[
        str | None, Option(help="Score this plain OpenAI-compatible server instead of a gateway.")
    ] = None,
    baseline_prompt: Annotated[str | None, Option(help="The baseline's prompt, with {question}.")] = None,
) -> None:
    """Score a model on labelled screens. A run that stops resumes where it was."""
    from training.common import datasets
    from training.evaluation import evaluate as evaluation
    from training.evaluation import judge, report
    from training.evaluation import record as recording
    from training.evaluation.clients import baseline, gateway
    from training.evaluation.clients.prediction import System
    from training.evaluation.runner import Runner

    data = datasets.load(dataset, images=images, limit=limit, hierarchies=hierarchy)
    for_gateway = url or task or record or resolution != "auto" or screen_text is not None
    conflicts = {
        "--url names a gateway that has its model already; leave out --model.": url and model,
        "--url, --task, --resolution, --screen-text and --record are for a gateway, not --baseline-url.": (
            baseline_url and for_gateway
        ),
        "--baseline-prompt needs --baseline-url.": baseline_prompt is not None and not baseline_url,
        "--judge-model needs --judge-url.": judge_model and not judge_url,
        f"A judge marks GUI Bench and LLaVA JSON, and this is {data.shape}.": (
            judge_url and data.shape not in ("gui-bench", "llava")
        ),
        "--record needs a score, and GUI Bench has none without --judge-url.": (
            record and data.shape == "gui-bench" and not judge_url
        ),
        "The task extract goes with rows that have a `schema`, and those go with no other.": (
            task not in (None, "auto") and (task == "extract") != (data.shape == "extract")
        ),
        "--record scores a model, and none takes part in extract.": record and data.shape == "extract",
        "--record keeps scores by task, so it cannot take --task auto.": record and task == "auto",
        "--record takes only complete runs; leave out --count-failures.": record and count_failures,
    }
    if message := next((message for message, found in conflicts.items() if found), None):
        raise InputError(message)

    out = out or Path("vga-eval", dataset.stem + ("-baseline" if baseline_url else ""))
    runner = Runner(out, concurrency)
    sent = task or datasets.TASKS.get(data.shape, "answer" if record else "auto")
    options = gateway.Options(sent, resolution, screen_text)
    names = recording.folder_names(options) if record else [""]
    folders = {name: report.output_folder(out / name, data) for name in names}
    with ExitStack() as stack:
        grader = stack.enter_context(judge.connect(judge_url, judge_model)) if judge_url else None
        system: System
        if baseline_url:
            system = stack.enter_context(baseline.connect(baseline_url, model, data.shape, baseline_prompt))
        else:
            url = url or stack.enter_context(_own_gateway(model))
            system = stack.enter_context(gateway.connect(url, options))
        if record and isinstance(system, gateway.Gateway):
            recording.record(data, system, runner, grader, folders)
        else:
            result = evaluation.evaluate(data, system, runner, grader, count_failures=count_failures)
            report.publish(result, folders[""])
    runner.finish()


def _own_gateway(model: str | None) -> AbstractContextManager[str]:
    from app.server import running
    from app.settings import Settings

    return running(Settings.from_options(model=model, host="127.0.0.1", port=0))

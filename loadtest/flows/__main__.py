"""Drives real web apps in plain words, through `Phone`, with the DOM as the judge.

    python -m loadtest.flows [--suite first|fresh] [--only TEXT] [--dom-only]

It fetches the apps into ~/.cache/vga (npm is needed) and serves them on loopback. It exits with 1 if a step
is wrong or broken, or if an assertion passes with a bug.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import httpx

from loadtest.flows.apps import serve
from loadtest.flows.results import Ran, Results, totals
from loadtest.flows.runner import Runner, chromium, phone_page
from loadtest.flows.suite import AppFlows, load
from loadtest.harness.stack import gateway
from vga_client import Client, GatewayError
from vga_common.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suite", default="first", help="first (the default), fresh, or a folder of yours")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the flows with this in 'app: name'")
    parser.add_argument("--timeout", type=float, default=3, help="how many seconds a step waits (3)")
    parser.add_argument("--out", type=Path, default=Path("runs/flows"), help="for the results (runs/flows)")
    taker = parser.add_mutually_exclusive_group()
    taker.add_argument("--dom-only", action="store_true", help="test the flows themselves, without VGA")
    taker.add_argument("--url", help="a gateway of your own that is already running")
    args = parser.parse_args(arguments)
    folder = Path(__file__).parent / args.suite if args.suite in ("first", "fresh") else Path(args.suite)
    try:
        suite, results = load(folder, args.only), Results(args.out, args.dom_only)
        for ran in _run(suite, folder, args):
            results.add(ran)
            title = f"{ran.app}: {ran.flow.name}: {'finished' if ran.finished else 'UNFINISHED'}"
            print(title, *(failure.line for failure in ran.failures()), sep="\n  ", flush=True)
    except InputError as error:
        parser.error(str(error))
    except (GatewayError, httpx.HTTPError) as error:
        parser.exit(1, f"The gateway failed: {error}\n")
    print()
    for name, value in totals(results.runs, args.dom_only).items():
        print(f"{name.replace('_', ' ')}: {value}")
    print(f"The results, and each failure's screenshot, are in {args.out}.")
    return int(not all(ran.sound for ran in results.runs))


def _run(suite: dict[str, AppFlows], folder: Path, args: argparse.Namespace) -> Iterator[Ran]:
    with ExitStack() as stack:
        client = None
        if not args.dom_only:
            client = stack.enter_context(Client(args.url or stack.enter_context(gateway())[0]))
        browser = stack.enter_context(chromium())
        for name, file in suite.items():
            with serve(file.app, folder) as origin:
                for flow in file.flows:
                    with phone_page(browser, origin) as page:
                        steps = Runner(page, client, args.timeout).run(flow, origin)
                    yield Ran(name, flow, steps)


if __name__ == "__main__":
    sys.exit(main())

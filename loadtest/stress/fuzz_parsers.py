"""atheris on each parser of callers' input. Anything but a result or a clean refusal is a crash.

    pip install atheris
    python -m loadtest.stress.fuzz_parsers [--seconds 60] [PARSER...]

An input that crashes, or takes over ten seconds or 2 GB, is saved in the current folder.
"""

import argparse
import logging
import multiprocessing
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["app", "screens", "python_multipart"]):
    from loadtest.stress.fuzz_targets import TARGETS


def fuzz(name: str, seconds: int) -> None:
    logging.disable()
    warnings.simplefilter("ignore")
    target = TARGETS[name]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(target.seeds):
            (Path(corpus) / str(number)).write_bytes(seed)
        limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=8192"]
        atheris.Setup([name, corpus, "-seed=1", "-verbosity=0", "-print_final_stats=1", *limits], target.run)
        atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parsers", nargs="*", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=int, default=60, help="for each")
    args = parser.parse_args()
    if unknown := set(args.parsers) - TARGETS.keys():
        parser.error(f"there is no parser {unknown.pop()}")
    crashed = []
    for name in args.parsers or TARGETS:
        print(f"== {name}", flush=True)
        # libFuzzer ends the process that it runs in.
        child = multiprocessing.get_context("spawn").Process(target=fuzz, args=(name, args.seconds))
        child.start()
        child.join()
        crashed += [name] if child.exitcode else []
    sys.exit(f"Crashed: {', '.join(crashed)}" if crashed else 0)


if __name__ == "__main__":
    main()

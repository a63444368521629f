"""The pytest plugin: the `vga` and `phone` fixtures, and `--vga-report`.

pytest loads it in every run. It lies outside `vga_client`, so that it imports nothing until it is used.
"""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from vga_client import Client, Phone
    from vga_client.steps import Step


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("vga", "test steps in plain words").addoption
    add("--vga-url", default="http://127.0.0.1:8000", metavar="URL", help="the gateway (%(default)s)")
    add("--vga-adb", metavar="SERIAL", help="make `phone` drive this Android device")
    add(
        "--vga-timeout", type=float, default=10, metavar="SECONDS", help="how long a step waits (%(default)s)"
    )
    add("--vga-report", metavar="FILE", help="write each step, drawn on its screenshot, to one HTML file")


def pytest_configure(config: pytest.Config) -> None:
    if name := config.getoption("vga_report"):
        if config.getoption("numprocesses", None):
            raise pytest.UsageError("--vga-report records one process. Run it without xdist's -n.")
        try:
            config.pluginmanager.register(_Recorder(config.invocation_params.dir / name))
        except ImportError as error:
            raise pytest.UsageError(f"--vga-report needs vga-client's `pytest` extra: {error}") from None
        except OSError as error:
            raise pytest.UsageError(f"--vga-report: {error}") from None


@pytest.fixture(scope="session")
def vga(pytestconfig: pytest.Config) -> Iterator["Client"]:
    """A client of the gateway at --vga-url, with the key in VGA_API_KEY."""
    from vga_client import Client

    with Client(pytestconfig.getoption("vga_url"), os.environ.get("VGA_API_KEY")) as client:
        yield client


@pytest.fixture
def phone(request: pytest.FixtureRequest, vga: "Client") -> "Phone":
    """Drives the --vga-adb device, or else your Appium `driver` fixture, or else Playwright's `page`."""
    from vga_client import Phone

    timeout = request.config.getoption("vga_timeout")
    if serial := request.config.getoption("vga_adb"):
        return Phone.adb(serial, vga, timeout=timeout)
    for name, make in (("driver", Phone.appium), ("page", Phone.playwright)):
        try:
            device = request.getfixturevalue(name)
        except pytest.FixtureLookupError as error:
            if error.argname != name:
                raise
        else:
            return make(device, vga, timeout=timeout)
    pytest.fail("`phone` needs a Playwright `page` fixture, an Appium `driver` fixture or --vga-adb.", False)


class _Recorder:
    """Records the steps of every `Phone`, including one that a test makes itself."""

    def __init__(self, path: Path) -> None:
        from vga_client.report import Report
        from vga_client.steps import listeners

        self._report, self._listeners = Report(path), listeners
        self._test = "outside any test"
        listeners.append(self._record)

    def _record(self, step: "Step") -> None:
        self._report.add(self._test, step)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._test = nodeid

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        result = yield
        if result.when == "call" or not result.passed:
            # A traceback is left out, since its source lines and arguments may hold secrets.
            error = call.excinfo.exconly() if call.excinfo and result.failed else None
            self._report.conclude(result.nodeid, result.outcome, error)
        return result

    def pytest_sessionfinish(self) -> None:
        self._report.write()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_sep("-", f"VGA report: {self._report.path}")

    def pytest_unconfigure(self) -> None:
        self._listeners.remove(self._record)

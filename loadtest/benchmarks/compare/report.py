"""The benchmark's tables and chart."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from loadtest.benchmarks.compare import results as r
from loadtest.benchmarks.compare.results import Results
from training.common import unstamped
from vga_common.outputs import OutputFolder

_CHARTED = (r.NEW, r.ANYRES, r.TEXT_FIRST, r.IMAGE_FIRST, r.LOCATE, r.LONG, r.EPISODE, r.CROWD)
_COMPARED = (r.NEW, r.BY_MODEL, *_CHARTED[1:], r.TOKEN, r.FRONT_CPU)
_SCALED = {r.TALL_ANSWER: r.HEIGHTS, r.TALL_LOCATE: r.HEIGHTS, r.HIERARCHY: r.NODES}
_LEGEND = (
    "Seconds: the median (least-most), or for CPU the mean. "
    "In bold, how many times faster than stock vLLM / than the best peer."
)


def output_folder(out: Path, inputs: Iterable[Path | None]) -> OutputFolder:
    names = "times.json", "table.md", "chart.png"
    return OutputFolder(out, "python -m loadtest.benchmarks.compare", names, inputs, _is_ours)


def _is_ours(path: Path) -> bool:
    results = TypeAdapter(Results).validate_json(path.with_name("times.json").read_bytes())
    if path.name == "table.md":
        return path.read_text() == table(results) + "\n"
    return path.name == "times.json" or unstamped.is_plot(path)


def publish(results: Results, out: OutputFolder) -> None:
    with out.writing("times.json") as file:
        results.save(file)
    with out.writing("table.md") as file:
        file.write_text(table(results) + "\n")
    _chart(results, out)


def table(results: Results) -> str:
    names = _in_order(results)
    rows = (*_COMPARED, r.GENERATED, r.REPEATED, r.COLD_ANSWER, r.COLD_LOCATE)
    cells = ([row, *(_cell(results, name, row) for name in names)] for row in rows)
    scaling = _markdown(["Scaling", "", "Small", "Large", "Time grows", "Size grows"], _scaling(results))
    notes = (f"- {_label(results, name)}: {' '.join(results.contenders[name].notes)}" for name in names)
    parts = [results.setting, _markdown(["", *names], cells), _LEGEND, scaling, "\n".join(notes)]
    return "\n\n".join(filter(None, parts))


def _in_order(results: Results) -> list[str]:
    return sorted(results.contenders, key=lambda name: (name != r.STOCK, name in r.OURS, name == r.LOCAL))


def _label(results: Results, name: str) -> str:
    settings = results.contenders[name].settings
    return f"{name} ({settings})" if settings else name


def _markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    filled = [row for row in rows if any(row[1:])]
    lines = [head, ["---"] * len(head), *filled] if filled else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(results: Results, name: str, row: str) -> str:
    if not (values := results.contenders[name].rows.get(row)):
        return ""
    cell = f"{results.typical(name, row):.3g}"
    if len(values) > 1:
        cell += f" ({min(values):.3g}-{max(values):.3g})"
    if name in r.OURS and row in _COMPARED:
        cell += f" **{' / '.join(f'{ratio:.1f}x' if ratio else '-' for ratio in results.ratios(name, row))}**"
    return cell


def _scaling(results: Results) -> Iterator[list[str]]:
    for name in results.contenders:
        for row, (small, large) in _SCALED.items():
            before, after = (results.typical(name, row.format(size)) for size in (small, large))
            if before and after:
                cells = (_cell(results, name, row.format(size)) for size in (small, large))
                growth = f"{after / before:.1f}x", f"{large / small:.0f}x"
                yield [row.format(f"{small} or {large}"), name, *cells, *growth]


def _chart(results: Results, out: OutputFolder) -> None:
    from matplotlib.figure import Figure

    names = [name for name in _in_order(results) if results.typical(name, r.NEW)]
    if not names:
        return
    figure = Figure((9, 3.5 + 0.85 * len(names)), layout="constrained")
    grid = figure.subplots(4, 2, sharey=True)
    colors = {r.ON_VLLM: "#1565c0", r.LOCAL: "#64b5f6", r.STOCK: "0.45"}
    for axes, row in zip(grid.flat, _CHARTED, strict=True):
        for place, name in enumerate(names):
            if not (value := results.typical(name, row)):
                axes.annotate(" not run", (0, place), va="center", fontsize=8, color="0.5")
                continue
            bar = axes.barh(place, value, color=colors.get(name, "0.72"))
            axes.bar_label(bar, fmt="%.3g s", padding=3, fontsize=8)
        axes.set_title(row, loc="left", fontsize=10)
        axes.set(xticks=[], xlim=(0, 1.15 * axes.get_xlim()[1]), ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), [_label(results, name) for name in names], fontsize=8)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(results.setting, fontsize=9, wrap=True)
    with out.writing("chart.png") as file:
        figure.savefig(file, dpi=110)

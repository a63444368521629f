"""Writes the lists on rendered screens as an `extract` dataset for `vga eval`."""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from training.render.truth import Cell, Record, Truth, read_truths
from vga_common.errors import InputError
from vga_common.outputs import check_output, replacing
from vga_common.types import Json

_MIN_ROWS = 2


def extractions(truth: Truth) -> Iterator[Json]:
    """A dataset's row, without its image, for each collection that is wholly visible and uncovered."""
    collections = defaultdict(list)
    for record in truth.records:
        collections[record.collection].append(record)
    spoilt = {group.id for group in truth.groups if group.cut}
    spoilt |= {g.id for e in truth.elements if e.cut or e.covered for g in truth.groups_around(e)}
    for name, records in collections.items():
        if len(records) < _MIN_ROWS or any(_list_of(truth, record) in spoilt for record in records):
            continue
        keys = dict.fromkeys(key for record in records for key in record.fields)
        types = {key: _type([r.fields[key] for r in records if key in r.fields]) for key in keys}
        if None in types.values():
            continue
        data = [{key: _value(truth, r.fields.get(key), kind) for key, kind in types.items()} for r in records]
        properties = {key: {"type": [kind, "null"]} for key, kind in types.items()}
        schema = {"type": "array", "items": {"type": "object", "properties": properties}}
        yield {"kind": name, "group": truth.language, "question": name, "schema": schema, "data": data}


def _list_of(truth: Truth, record: Record) -> int:
    """The list around the record's row, or the row itself if it stands alone."""
    parent = truth.groups[record.group].parent
    return parent if parent is not None and truth.groups[parent].kind == "list" else record.group


def _type(cells: Sequence[Cell]) -> str | None:
    """A column of numbers and words is text. None if the column has no one right reading."""
    toggles = [isinstance(cell.value, bool) for cell in cells]
    if all(toggles):
        return "boolean"
    if any(toggles) or any(cell.value == "" for cell in cells):
        return None
    return "string" if any(isinstance(cell.value, str) for cell in cells) else "number"


def _value(truth: Truth, cell: Cell | None, kind: str | None) -> bool | float | str | None:
    if cell is None:
        return None
    return truth.elements[cell.element].text if kind == "string" else cell.value


def write(folder: Path, out: Path) -> int:
    """Gives the number of rows. Twins are left out, since they repeat their screens."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    check_output(out, [path for path in folder.iterdir() if path.suffix != ".jsonl"])
    try:
        rows = [
            {"image": os.path.relpath((folder / truth.image).resolve(), out.parent.resolve())} | row
            for truth in read_truths(folder)
            if not truth.twin_of
            for row in extractions(truth)
        ]
    except ValidationError as error:
        raise InputError(f"{folder} holds a truth file that the renderer did not write: {error}") from None
    if not rows:
        raise InputError(f"No rendered screen in {folder} shows a whole list.")
    with replacing(out) as partial:
        partial.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return len(rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.render.records", description=__doc__)
    parser.add_argument("folder", type=Path, help="written by python -m training.render")
    parser.add_argument("--out", type=Path, required=True, help="a JSON Lines file")
    args = parser.parse_args()
    try:
        count = write(args.folder, args.out)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(f"Wrote {count} lists to {args.out}.")


if __name__ == "__main__":
    main()

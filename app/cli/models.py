"""`vga models`: the model store."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from model_store.names import DEFAULT_ALIAS

if TYPE_CHECKING:
    from model_store.store import Store

models = typer.Typer(help="Keep, promote and fetch versions of a model.", no_args_is_help=True)

StoreUrl = Annotated[
    str | None,
    typer.Option(
        "--store",
        envvar="VGA_STORE",
        help="A folder or an s3:// URL.",
        show_default="~/.local/share/vga/store",
    ),
]
Name = Annotated[str, typer.Argument(help="The model's name.")]
Reference = Annotated[str, typer.Argument(metavar="REF", help="NAME@ALIAS or NAME@VERSION.")]
Alias = Annotated[str, typer.Option(help="The alias to move.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _open(url: str | None) -> "Store":
    from model_store.store import Store

    return Store(url)


@models.command()
def add(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A safetensors checkpoint, or a LoRA adapter.")
    ],
    name: Annotated[str, typer.Option(help="The model that this is a version of.")],
    parent: Annotated[
        str | None, typer.Option(help="What it was trained from: a store reference or a Hugging Face id.")
    ] = None,
    as_json: AsJson = False,
    store: StoreUrl = None,
) -> None:
    """Store a checkpoint as an immutable version. The original LLaVA layout is converted."""
    from model_store.formats.checkpoint import is_adapter
    from model_store.report import headline
    from model_store.resolve import add_model

    manifest = add_model(_open(store), folder, name, parent)
    stored = {file.path for file in manifest.files}
    left = sorted(path.name for path in folder.iterdir() if path.name not in stored and path.name[0] != ".")
    if left and not is_adapter(folder):
        typer.echo(f"Left out: {', '.join(left)}", err=True)
    typer.echo(manifest.model_dump_json(indent=2) if as_json else f"Stored {headline(manifest)}")


@models.command("list")
def list_versions(
    name: Annotated[str | None, typer.Argument(help="Only this model.")] = None,
    as_json: AsJson = False,
    store: StoreUrl = None,
) -> None:
    """List every version, with the aliases that point to it."""
    from model_store.report import listing, versions_table

    opened = _open(store)
    rows = listing(opened, [name] if name else opened.names())
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    else:
        typer.echo(
            versions_table(rows) if rows else f"The store {opened.url} is empty. `vga models add` fills it."
        )


@models.command()
def show(
    reference: Annotated[str, typer.Argument(metavar="REF", help="NAME, NAME@ALIAS or NAME@VERSION.")],
    as_json: AsJson = False,
    store: StoreUrl = None,
) -> None:
    """Show a version's files, lineage and evaluations, and the history of the model's aliases."""
    from model_store.report import Details

    details = Details.of(_open(store), reference)
    typer.echo(details.model_dump_json(indent=2) if as_json else details.text())


@models.command()
def promote(
    name: Name,
    version: Annotated[str, typer.Argument(help="A version, or another alias whose version to take.")],
    alias: Alias = DEFAULT_ALIAS,
    force: Annotated[
        bool, typer.Option("--force", help="Override the gate. The history records it.")
    ] = False,
    store: StoreUrl = None,
) -> None:
    """Point an alias at a version that scores no worse than the current one."""
    from model_store.gate import GateRefusal
    from model_store.report import evaluations_table

    try:
        entry = _open(store).promote(name, version, alias, force)
    except GateRefusal as refusal:
        if refusal.rows:
            typer.echo(evaluations_table(refusal.rows))
        raise
    if entry is None:
        typer.echo(f"{name}@{alias} is already {version}.")
        return
    typer.echo(
        f"{name}@{alias} is now {entry.version}" + (f" (was {entry.previous})." if entry.previous else ".")
    )
    if entry.overrode:
        typer.echo(f"Forced past the gate: {entry.overrode}")


@models.command()
def rollback(name: Name, alias: Alias = DEFAULT_ALIAS, store: StoreUrl = None) -> None:
    """Undo an alias's latest promotion. A second rollback goes further back."""
    entry = _open(store).rollback(name, alias)
    typer.echo(f"{name}@{alias} is now {entry.version} (was {entry.previous}).")


@models.command()
def pull(
    reference: Reference,
    to: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    store: StoreUrl = None,
) -> None:
    """Copy a version to a folder, which appears only once every file is verified."""
    typer.echo(f"Pulled {_open(store).pull(reference, to).reference} to {to}.")


@models.command()
def verify(reference: Reference, store: StoreUrl = None) -> None:
    """Check every stored byte of a version against its manifest."""
    manifest = _open(store).verify(reference)
    typer.echo(f"{manifest.reference} is sound: {len(manifest.files)} files match their SHA-256.")

"""Programs that tests and proofs install for themselves, under ~/.cache/vga."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from model_store.backends.base import user_folder


def environment(name: str, *requirements: str) -> Path:
    """The `bin` folder of a virtual environment, for tools whose pins differ from ours."""
    folder, uv = user_folder() / name, [sys.executable, "-m", "uv", "--quiet"]
    if not (python := folder / "bin" / "python").exists():
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, *requirements], check=True)
    return python.parent


def from_conda(program: str, package: str, version: str) -> Path:
    """Installs from conda-forge with the rattler library, so that conda itself is not needed."""
    prefix = user_folder() / f"{package}-{version}"
    # Written last, so that an install that was cut short is finished the next time.
    if not (stamp := prefix / "installed").exists():
        asyncio.run(_install(f"{package}={version}", prefix))
        stamp.touch()
    return prefix / "bin" / program


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    cache = prefix.parent / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


def from_debian(program: str, package: str) -> Path:
    """The program on PATH, or else an unpacked copy, since installing the package would start its service."""
    if found := shutil.which(program):
        return Path(found)
    prefix = user_folder() / package
    if not (path := prefix / "usr" / "bin" / program).exists():
        if not shutil.which("apt-get"):
            raise RuntimeError(f"`{program}` is not on PATH. Install {package}.")
        with tempfile.TemporaryDirectory() as folder:
            download = ["apt-get", "-qq", "download", package]
            if subprocess.run(download, cwd=folder, capture_output=True, check=False).returncode:
                subprocess.run(["apt-get", "-qq", "update"], check=True)  # The lists are missing or stale.
                subprocess.run(download, cwd=folder, check=True)
            prefix.mkdir(parents=True, exist_ok=True)
            subprocess.run(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), prefix], check=True)
    return path

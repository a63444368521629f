"""The npm packages that pages are made of, installed once into the user's cache."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from training.render.kits import KITS
from training.render.style import fonts
from training.render.style.theme import Theme
from vga_common.errors import InputError

_PACKAGES = {
    "esbuild": "0.28.2",
    "@material-symbols/svg-400": "0.48.2",
    "lucide-static": "1.94.0",
    "framework7-icons": "5.0.5",
    "ionicons": "8.1.1",
    "bootstrap-icons": "1.13.2",
    **{fonts.package(family): version for family, version in fonts.WEB_FONTS.items()},
    **{name: version for kit in KITS.values() for name, version in kit.packages.items()},
}
_IONIC = (
    "button chip toggle checkbox radio radio-group range progress-bar spinner input list item label "
    "segment segment-button tab-bar tab-button"
)
# The kits made of web components, and the script that defines them.
_BUNDLES = {
    "ionic": "import {initialize} from '@ionic/core/components';\n"
    + "".join(
        f"import {{defineCustomElement as c{n}}} from '@ionic/core/components/ion-{name}.js';\nc{n}();\n"
        for n, name in enumerate(_IONIC.split())
    )
    + "initialize({mode: location.hash.slice(1), animated: false});",
    "mdui": "import 'mdui';",
    "material_web": "import '@material/web/all.js';",
}


def install() -> Path:
    """Returns the folder that holds `node_modules` and the bundles."""
    recipe = hashlib.sha256(json.dumps([_PACKAGES, _BUNDLES]).encode()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vga"
    folder = cache / f"render-{recipe}"
    if folder.exists():
        return folder
    if not shutil.which("npm"):
        raise InputError("Rendering installs its UI kits with npm, which is not on PATH. Install Node.js.")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as temporary:
        staged = Path(temporary, "assets")
        staged.mkdir()
        (staged / "package.json").write_text(json.dumps({"private": True, "dependencies": _PACKAGES}))
        _run(staged, "npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund")
        for kit, source in _BUNDLES.items():
            _run(
                staged,
                "node_modules/.bin/esbuild",
                "--bundle",
                "--minify",
                f"--outfile={kit}.js",
                text=source,
            )
        (staged / "blank.html").write_text("<!doctype html>")
        try:
            staged.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another run has just installed the same.
                raise
    return folder


def _run(folder: Path, *command: str, text: str = "") -> None:
    done = subprocess.run(command, cwd=folder, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` failed: {done.stderr.strip()[-600:]}")


def bundle(theme: Theme) -> str | None:
    return f"{theme.kit.name}.js" if theme.kit.name in _BUNDLES else None


def stylesheets(theme: Theme) -> tuple[str, ...]:
    """The kit's own and the fonts', relative to `node_modules`."""
    own = {
        "framework7": f"framework7/framework7-bundle{'-rtl' * theme.rtl}.min.css",
        "ionic": "@ionic/core/css/core.css",
        "mdui": "mdui/mdui.css",
        "onsen": f"onsenui/css/{'dark-' * theme.dark}onsen-css-components.min.css",
        "bootstrap": f"bootstrap/dist/css/bootstrap{'.rtl' * theme.rtl}.min.css",
        "vant": "vant/lib/index.css",
    }
    faces = (f"{fonts.package(family)}/index.css" for family in fonts.WEB_FONTS)
    return (*faces, *([own[theme.kit.name]] if theme.kit.name in own else []))

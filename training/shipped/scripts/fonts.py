"""The fonts that lines are drawn in, installed once into the user's cache."""

import shutil
import subprocess
import sys
from pathlib import Path

from model_store.backends.base import user_folder
from training.common.cache import digest
from vga_common.errors import InputError
from vga_common.outputs import replacing

# Fontsource's families, by version. Together they have every writing in `texts.LANGUAGES`.
_FAMILIES = {
    "5.3.0": (
        "open-sans montserrat pt-sans rubik roboto-condensed lora "
        "noto-sans-kr nanum-gothic nanum-myeongjo gothic-a1 ibm-plex-sans-kr "
        "noto-naskh-arabic noto-sans-arabic cairo tajawal vazirmatn ibm-plex-sans-arabic almarai "
        "noto-sans-devanagari noto-serif-devanagari mukta hind "
        "noto-sans-hebrew noto-sans-thai noto-sans-bengali noto-sans-gujarati noto-sans-gurmukhi "
        "noto-sans-tamil noto-sans-georgian noto-sans-armenian"
    ),
    "5.3.1": "roboto inter nunito poppins noto-sans-sc noto-sans-jp",
}
_FROM_NPM = [
    *(f"@fontsource/{name}@{version}" for version, names in _FAMILIES.items() for name in names.split()),
    "material-design-icons-iconfont@6.7.0",
    "ionicons@4.6.3",
]
_FROM_PYPI = ["qtawesome==1.4.2"]  # It holds six more icon fonts.


def install() -> Path:
    """Returns the folder that holds the packages."""
    folder = user_folder() / f"fonts-{digest(_FROM_NPM, _FROM_PYPI)[:12]}"
    if folder.exists():
        return folder
    if not shutil.which("npm"):
        raise InputError("The fonts are installed with npm, which is not on PATH. Install Node.js.")
    with replacing(folder) as staged:
        npm = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(staged)]
        uv = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--target", str(staged / "pypi")]
        for command in (npm + _FROM_NPM, uv + _FROM_PYPI):
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise InputError(f"Installing the fonts failed: {done.stderr.strip()[-600:]}")
    return folder

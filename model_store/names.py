"""What may be a model name, an alias, a version or a file path. All of them become keys in the store."""

import re

from vga_common.errors import InputError

VERSION_DIGITS = 12
DEFAULT_ALIAS = "production"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_VERSION = re.compile(rf"[0-9a-f]{{{VERSION_DIGITS}}}")
_FILE_NAME = re.compile(r"(?!\.)[^\x00-\x1f\x7f/\\:\ud800-\udfff]{1,255}")


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def check_name(name: str, what: str = "model name") -> str:
    if not is_name(name):
        raise InputError(
            f"{name!r} is not a valid {what}: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or a digit."
        )
    return name


def check_alias(alias: str) -> str:
    if is_version(alias):
        raise InputError(f"{alias!r} cannot be an alias, because it reads as a version.")
    return check_name(alias, "alias")


def check_path(path: str) -> str:
    """A checkpoint is flat, so a path is one visible file name and cannot lead anywhere else."""
    if not _FILE_NAME.fullmatch(path):
        raise InputError(f"{path!r} is not a plain file name.")
    return path


def split_reference(reference: str) -> tuple[str, str]:
    """`NAME@ALIAS` or `NAME@VERSION` as its two halves. A bare name means its production alias."""
    name, at, label = reference.partition("@")
    return check_name(name), check_name(label, "alias or version") if at else DEFAULT_ALIAS

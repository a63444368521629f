"""Limits on one request that are not settings."""

from vga_common.errors import InputError

MAX_IMAGES = 64
MAX_REQUEST_PIXELS = 200_000_000
MAX_MESSAGES = 2000
MAX_QUESTION_CHARS = 20_000
MAX_JSON_VALUES = 1_000_000
MAX_TOOLS = 256
MAX_SCHEMA_CHARS = 500_000


def check_image_count(count: int) -> None:
    if count > MAX_IMAGES:
        message = f"The request has {count} images; the limit is {MAX_IMAGES}."
        raise InputError(message, code="too_many_images", param="messages")

"""Images given by URL, which are fetched only from the hosts that the operator names."""

from collections.abc import Sequence

import aiohttp
from yarl import URL

from app.serving.admission import current_ticket
from vga_common.errors import InputError

_TIMEOUT = aiohttp.ClientTimeout(total=30)
_MAX_URL_CHARS = 8192


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


async def fetch_image(text: str, hosts: Sequence[str]) -> bytes:
    url = allowed_url(text, hosts)
    ticket, pieces = current_ticket.get(), []
    try:
        # A redirect could lead anywhere, and a compressed body could be of any size.
        async with (
            aiohttp.ClientSession(timeout=_TIMEOUT, auto_decompress=False) as http,
            http.get(url, allow_redirects=False, headers={"Accept-Encoding": "identity"}) as response,
        ):
            if response.status != 200:
                raise _failed(f"it answered HTTP {response.status}")
            async for piece in response.content.iter_any():
                pieces.append(piece)
                if ticket:
                    ticket.hold(bytes=len(piece))
    except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
        raise _failed(type(error).__name__) from None
    return b"".join(pieces)


def allowed_url(text: str, hosts: Sequence[str]) -> URL:
    """The URL is parsed once, so that the host that is checked is the host that is asked."""
    try:
        url = URL(text if len(text) <= _MAX_URL_CHARS else "")
        if url.raw_host and url.host_port_subcomponent in {host.lower() for host in hosts}:
            return url
    except (ValueError, IndexError):  # yarl raises either for a malformed URL.
        pass
    raise InputError(
        "Image URLs are not fetched unless --image-host names their host; send base64 or a data URL.",
        code="image_url_not_allowed",
        param="image",
    )


def _failed(cause: str) -> InputError:
    return InputError(f"The image could not be fetched: {cause}.", code="image_fetch_failed", param="image")

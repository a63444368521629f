"""Who may call, and whose caches they use."""

import hashlib
import hmac
import ipaddress

from starlette.datastructures import Headers

from app.errors import ApiError
from app.settings import Settings


def tenant_of(headers: Headers, settings: Settings) -> str:
    if settings.api_key:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = hashlib.sha256(token.strip().encode("latin-1")).hexdigest()
        known = [hashlib.sha256(key.get_secret_value().encode()).hexdigest() for key in settings.api_key]
        if scheme.lower() == "bearer" and sum(hmac.compare_digest(given, key) for key in known):
            return given
        raise ApiError(401, "Send a valid API key, as `Authorization: Bearer KEY`.", "invalid_api_key")

    # With no key, any page open in the user's browser could reach us: directly, or by pointing its name here.
    host, origin = headers.get("host", ""), headers.get("origin")
    foreign_page = origin is not None and origin.partition("://")[2] != host
    if foreign_page or not (settings.allow_anonymous or _is_local_name(host)):
        message = (
            "Without an API key, other sites and host names are refused. Use 127.0.0.1, or set VGA_API_KEY."
        )
        raise ApiError(403, message, "forbidden_origin")
    return ""


def _is_local_name(host: str) -> bool:
    """Whether the host is an IP address or a local name, which another site's DNS cannot control."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.lower() in ("localhost", "host.docker.internal")
    return True

"""The gateway's settings. Each is an option of `vga serve` and a `VGA_*` environment variable."""

import ipaddress
from typing import Annotated, Any, Self

from pydantic import Field, HttpUrl, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from vga_common.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VGA_", frozen=True, extra="forbid", env_ignore_empty=True)

    model: str | None = None
    """A Hugging Face id, a folder or a store reference. Unset: what vLLM serves, or the embedded model."""
    store: str | None = None
    """The model store: a folder or an s3:// URL."""
    vllm_url: Annotated[tuple[HttpUrl, ...], NoDecode] = ()
    """vLLM servers; each address of a name is one. With none, the model runs in this process."""
    engine_timeout: float = Field(300, gt=0, allow_inf_nan=False)
    """Seconds that a vLLM server with work to do may stay silent, before it counts as hung."""
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    api_key: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    """Keys that callers send as a bearer token. Each has its own screens and caches."""
    allow_anonymous: bool = False
    """Listen beyond loopback with no key."""
    image_host: Annotated[tuple[str, ...], NoDecode] = ()
    """Hosts, as NAME or NAME:PORT, from which an image URL may be fetched."""
    max_requests: int = Field(64, gt=0)
    """How many requests may be in progress or waiting."""
    max_body_mb: int = Field(64, gt=0)
    timeout: float = Field(600, gt=0, allow_inf_nan=False)
    """Seconds that one request may take."""
    drain_seconds: float = Field(0, ge=0, allow_inf_nan=False)
    """How long new requests are still taken after SIGTERM, while a load balancer notices."""
    cache_mb: int = Field(256, ge=16)
    """Memory for screens that were already sent."""

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        """The options that were given, over the environment."""
        try:
            return cls(**{name: value for name, value in options.items() if value not in (None, [])})
        except ValidationError as error:
            first = error.errors()[0]
            name = "".join(f"--{field}: ".replace("_", "-") for field in first["loc"][:1])
            raise InputError(name + first["msg"].removeprefix("Value error, ")) from None

    @property
    def engine_urls(self) -> list[str]:
        return [str(url).rstrip("/").removesuffix("/v1") for url in self.vllm_url]

    @field_validator("vllm_url", "api_key", "image_host", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _not_open_by_accident(self) -> Self:
        if not (self.api_key or self.allow_anonymous or _is_loopback(self.host)):
            raise ValueError(
                f"Listening on {self.host} lets others in: set VGA_API_KEY, or pass --allow-anonymous."
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

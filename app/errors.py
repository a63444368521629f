"""Failures that are not the input's fault, and the shape in which every error is sent."""

from typing import Any

from vga_common.errors import InputError

_INPUT_STATUS = {"image_too_large": 413, "body_too_large": 413, "screen_not_found": 404}
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    def __init__(self, status: int, message: str, code: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        if isinstance(error, ApiError):
            return cls(error.status, str(error), error.code, error.param)  # A copy holds no traceback.
        if isinstance(error, InputError):
            return cls(_INPUT_STATUS.get(error.code, 400), str(error), error.code, error.param)
        return cls(500, "The gateway failed on this request; its log has the details.", "internal_error")

    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


class Interrupted(ApiError):
    def __init__(self) -> None:
        super().__init__(503, "vLLM stopped in the middle of the reply.", "engine_unavailable")


def engine_unavailable(message: str) -> ApiError:
    return ApiError(503, message, "engine_unavailable")

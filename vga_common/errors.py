"""The one error for input that a caller can correct."""


class InputError(ValueError):
    """The message names the cause. The gateway sends it as a 4xx; the CLI prints it as one line."""

    def __init__(self, message: str, *, code: str = "invalid_input", param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.param = param

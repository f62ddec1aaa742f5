"""The one error that users are meant to see."""


class InputError(ValueError):
    """The input cannot be used. The message is one sentence that names the cause."""

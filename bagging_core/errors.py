"""The one exception whose text is meant for users."""


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause, as plain text."""

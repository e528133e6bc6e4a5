"""The one expected failure."""


class AtomicError(Exception):
    """One line of cause, and a hint that says what to do about it."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class UnmetNeed(AtomicError):
    """The project cannot give one tool the Python or a dependency that it needs."""

    def __init__(self, tool: str, need: str, *, hint: str) -> None:
        super().__init__(f"`{tool}` needs {need}", hint=hint)
        self.tool = tool


def check_format(found: object, supported: int, what: str, *, hint: str) -> None:
    """Refuse stored data in a format that this version does not know."""
    if type(found) is int and found > supported:
        raise AtomicError(
            f"{what} has format {found}, and this version of atomic reads up to {supported}",
            hint="Upgrade atomic.",
        )
    if found != supported:
        raise AtomicError(f"{what} has no valid format number", hint=hint)

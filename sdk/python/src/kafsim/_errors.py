class KafsimError(Exception):
    """A cluster did not start, could not be reached, or refused a control."""

    __module__ = "kafsim"

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status of a refusal."""


class NotFoundError(KafsimError):
    """There is no such broker, topic, partition, group, fault or schema."""

    __module__ = "kafsim"


class WaitTimeoutError(KafsimError):
    """A wait timed out. The message says what was still missing."""

    __module__ = "kafsim"


class KafsimWarning(UserWarning):
    """A test may not do what it seems to: a setting has no effect, a fault never hit, or records will expire."""

    __module__ = "kafsim"

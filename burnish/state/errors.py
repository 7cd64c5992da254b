"""The failures that a user is expected to read and act on."""


class BurnishError(RuntimeError):
    """A failure whose message says what to do, and which needs no traceback.

    LangGraph Server shows the message of a RuntimeError, and hides that of a plain Exception.
    """


class InputError(BurnishError, ValueError):
    """The task, its data or an option is wrong."""


class MetricError(InputError):
    """A user's metric raised, or returned something that is not a score."""


class ProviderError(BurnishError):
    """A model could not be reached or refused to serve. The run can be resumed."""


class StorageError(BurnishError):
    """The run folder could not be written. The run can be resumed."""


class EditError(InputError):
    """An edit cannot be made to a prompt."""


class PassageNotFound(EditError):  # noqa: N818
    """The prompt does not have the passage that an edit quotes."""

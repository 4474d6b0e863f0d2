"""The error that the host tools expect, and report without a traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and what to do."""

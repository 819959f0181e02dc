"""The errors that stop a build."""


class BuildError(Exception):
    """The build cannot continue. The message says why, and is meant for the user."""


class PageError(BuildError):
    """An error in a page's Markdown, at a 1-based line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(f"line {line}: {message}")
        self.message = message
        self.line = line

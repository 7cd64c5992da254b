"""The command line: argument parsing and terminal display."""

from burnish.cli.app import main

__all__ = ["main"]

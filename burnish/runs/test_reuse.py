"""The runs that share one test split, through forks."""

from contextlib import suppress
from pathlib import Path

from burnish.runs.folder import RESULT, RunFolder
from burnish.state.errors import InputError


def relative_has_tested(folder: RunFolder) -> bool:
    """Whether a run that is linked to it by forks has finished. Unreadable folders are skipped."""
    family = [folder.path.resolve()]
    for member in family:
        with suppress(InputError, OSError):
            if member != family[0] and (member / RESULT).exists():
                return True
            manifest = RunFolder(member).manifest
            linked = [Path(at) for at in (manifest.parent, *manifest.forks) if at]
            family.extend(path for path in linked if path not in family)
    return False

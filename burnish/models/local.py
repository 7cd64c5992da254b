"""`local:` models: fetched and converted once, then served on loopback until this process ends."""

import atexit
import json
import os
import re
import secrets
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock

from burnish.state.errors import InputError

_EXTRA = ("gguf", "huggingface_hub", "ml_dtypes", "safetensors", "xllamacpp")
_CONVERSION = 1
"""Raise this when the conversion changes, so that files from the old one are not reused."""
_FORMS = "Name a hub repository (owner/name), a GGUF file in one (owner/name/file.gguf) or a path."


@dataclass(frozen=True)
class LocalServer:
    url: str
    key: str = field(repr=False)


_servers: dict[str, tuple[LocalServer, subprocess.Popen[str]]] = {}
_starting = threading.Lock()


def is_installed() -> bool:
    """Whether the `local` extra is installed."""
    return all(map(find_spec, _EXTRA))


def serve(name: str) -> LocalServer:
    """The one server of this model, which is started on first use and again if it has died."""
    if not is_installed():
        raise InputError("local: models need the extra. Install burnish[local].")
    with _starting:
        if name not in _servers or _servers[name][1].poll() is not None:
            _servers[name] = _start(_locate(name))
        return _servers[name][0]


def _locate(name: str) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib raises for an unknown user)
    if path.is_file():
        return path
    on_hub = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(.+\.gguf))?", name)
    if not on_hub:
        raise InputError(f"There is no model file at '{name}'. {_FORMS}")
    try:
        return _hub_file(on_hub[1], on_hub[2]) if on_hub[2] else _converted(on_hub[1])
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot get the model '{name}': {_explain(error)}") from error


def _hub_file(repository: str, file: str) -> Path:
    """Download a GGUF file, or every shard of a split one. llama.cpp is given the first."""
    shard = re.fullmatch(r"(.+)-\d{5}-of-(\d{5})\.gguf", file)
    files = [file]
    if shard:
        numbers = range(1, int(shard[2]) + 1)
        files = [f"{shard[1]}-{number:05}-of-{shard[2]}.gguf" for number in numbers]
    paths = [_download(repository, each) for each in files]
    return paths[0]


def _download(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))


def _converted(repository: str) -> Path:
    from huggingface_hub import constants

    path = Path(constants.HF_ASSETS_CACHE, "burnish", repository, f"model-{_CONVERSION}.gguf")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _download_and_convert(repository, path)
    return path


def _download_and_convert(repository: str, path: Path) -> None:
    from huggingface_hub import snapshot_download

    from burnish.models.convert import convert, read_blueprint

    described = ["config.json", "tokenizer*.json", "special_tokens_map.json", "chat_template.jinja"]
    # A model that cannot be converted is refused before its gigabytes are fetched.
    read_blueprint(Path(snapshot_download(repository, allow_patterns=described)))
    folder = snapshot_download(repository, allow_patterns=[*described, "model*.safetensors"])
    print(f"Converting {repository}. This happens once.", file=sys.stderr)
    draft = path.with_suffix(".part")
    try:
        convert(Path(folder), draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _explain(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on the hub and set HF_TOKEN."
    if isinstance(error, errors.RepositoryNotFoundError):
        return "the hub has no such repository. Check the name, or set HF_TOKEN if it is private."
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return "the repository has no such file."
    if isinstance(error, errors.LocalEntryNotFoundError | errors.HfHubHTTPError):
        return "the hub did not serve it. Check the name and your connection."
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _start(path: Path) -> tuple[LocalServer, subprocess.Popen[str]]:
    """In a process of its own, llama.cpp can neither take over Ctrl-C nor abort its host."""
    key = secrets.token_urlsafe(32)
    script = Path(__file__).with_name("local_server.py")
    with TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
        atexit.register(_stop, process)
        assert process.stdin and process.stdout
        settings = {"path": str(path), "key": key, "threads": _cores()}
        print(json.dumps(settings), file=process.stdin, flush=True)
        if address := process.stdout.readline().strip():
            return LocalServer(f"{address}/v1", key), process
        log.seek(0)
        cause = re.sub(r"^[\d.]+ E ", "", log.readline().decode(errors="replace").strip())
    raise InputError(f"Cannot load {path} as a GGUF model. llama.cpp says: {cause[:200]!r}")


def _stop(process: subprocess.Popen[str]) -> None:
    with process:
        process.kill()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

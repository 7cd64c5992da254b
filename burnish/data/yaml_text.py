"""YAML as people mean it: `no`, `007` and `1:30` are text, and a key is said once."""

import re
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from burnish.data.cells import valid_unicode
from burnish.data.files import MEGABYTE, open_text, require_file
from burnish.state.errors import InputError

MAX_BYTES = 2 * MEGABYTE
MAX_NESTING = 50
_MAX_EXPANDED = 10 * MAX_BYTES


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key, "text that starts with a brace needs quotes")
            if key.value in seen:
                raise _fault(key, f"'{key.value}' is given twice")
            seen.add(key.value)
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


# A value is converted only where that loses nothing. Task and Recipe parse the rest by type.
for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false",
    "int": r"0|-?[1-9][0-9]{0,17}",
    "float": r"-?(0|[1-9][0-9]*)\.(0|[0-9]*[1-9])",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def read_yaml(path: Path) -> Any:
    require_file(path, MAX_BYTES)
    with open_text(path) as file:
        text = file.read()
    try:
        _require_shallow(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if root and _expanded_size(root) > _MAX_EXPANDED:
            raise yaml.YAMLError(f"its aliases expand past {_MAX_EXPANDED:,} characters")
        return root and valid_unicode(loader.construct_document(root))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path.name}, line {line}: {error.problem}. "
            "In YAML, indent with spaces, and quote text that holds ': ' or starts with a brace."
        ) from None
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise InputError(f"{path.name} is not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise InputError(f"{path.name}: an alias contains itself.") from None


def _fault(at: yaml.Node | yaml.Event, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)  # type: ignore[arg-type]


def _require_shallow(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise _fault(event, f"nested past the limit of {MAX_NESTING} levels")


def _expanded_size(root: yaml.Node) -> int:
    @cache
    def size(node: yaml.Node) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(size(key) + size(value) for key, value in node.value)
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(map(size, node.value))
        return 20 + len(node.value)

    return size(root)

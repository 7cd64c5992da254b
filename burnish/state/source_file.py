"""What stands around a prompt's messages in the file that it came from."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Literal

from burnish.state.template import Message
from burnish.state.value import Value

FileKind = Literal["text", "transcript", "prompty", "json", "langchain"]

_HEADINGS = {"transcript": "[{}]\n", "prompty": "{}:\n"}


class SourceFile(Value):
    path: str
    kind: FileKind = "text"
    gaps: tuple[str, ...] = ("", "")
    """The file's text before, between and after the contents of its messages."""
    newline: str = "\n"
    escapes_unicode: bool = False
    """Whether a JSON file writes its other characters as `\\uXXXX`."""

    def write(
        self, messages: Sequence[Message], turns: Sequence[Message] = (), at: int = 0
    ) -> str | None:
        """The file with these contents, and with `turns` before message `at`.

        None if they do not fit between the gaps.
        """
        messages = self.with_content(messages)
        if len(messages) != len(self.gaps) - 1:
            return None
        gaps = list(self.gaps)
        if turns:
            if not (gap := self._gap_with(turns, at)):
                return None
            gaps[at] = gap
        contents = [*(self._written(message.content) for message in messages), ""]
        text = "".join(gap + content for gap, content in zip(gaps, contents, strict=True))
        return text.replace("\n", self.newline)

    def with_content(self, messages: Sequence[Message]) -> list[Message]:
        """The messages whose content stands in the file. LangChain's placeholders have none."""
        return [each for each in messages if each.role != "placeholder" or self.kind != "langchain"]

    def without_messages(self, dropped: Collection[int]) -> SourceFile:
        """Less these messages' headings. Any other kind of file is then written anew."""
        if self.kind not in _HEADINGS or 0 in dropped:
            return self
        return self.but(gaps=tuple(gap for at, gap in enumerate(self.gaps) if at not in dropped))

    def _written(self, content: str) -> str:
        return self._json(content) if self.kind in ("json", "langchain") else content

    def _json(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=self.escapes_unicode)

    def _gap_with(self, turns: Sequence[Message], at: int) -> str | None:
        if self.kind == "langchain":
            return None
        gap, is_last = self.gaps[at], at == len(self.gaps) - 1
        if heading := _HEADINGS.get(self.kind):
            written = [heading.format(turn.role) + turn.content for turn in turns]
            if at:
                return "".join(f"\n\n{turn}" for turn in written) + gap
            start = gap.rstrip().rfind("\n") + 1
            return gap[:start] + "".join(f"{turn}\n\n" for turn in written) + gap[start:]
        written = [self._json(turn.as_dict()) for turn in turns]
        opening = re.search(r"(\s*)\{[^{]*\Z", self.gaps[at - is_last])
        if not opening:
            return None
        if is_last:
            end = gap.index("}") + 1
            return gap[:end] + "".join(f",{opening[1]}{turn}" for turn in written) + gap[end:]
        start = opening.start()
        return gap[:start] + "".join(f"{opening[1]}{turn}," for turn in written) + gap[start:]

"""An endpoint whose model calls tools, and refuses the conversations that providers refuse."""

import json

from tests.scripted import Scripted, adding
from tests.world import text_of

RULE = "Follow the house rules."


class ToolModel(Scripted):
    """`answer(body)` gives the model's words, or its calls. The optimizer always adds `RULE`."""

    def __init__(self, answer):
        super().__init__(lambda request: f"```\n{RULE}\n```", adding(RULE), fault=refusal)
        self._answer = answer

    def reply(self, body):
        if body["model"] == "optimizer":
            return super().reply(body)
        answer = self._answer(body)
        return answer if isinstance(answer, str) else json.dumps(answer)

    def complete(self, body):
        status, payload, headers = super().complete(body)
        if status == 200 and body["model"] != "optimizer":
            payload["choices"][0]["message"] = message_of(self._answer(body))
        return status, payload, headers


def message_of(answer):
    if isinstance(answer, str):
        return {"role": "assistant", "content": answer}
    functions = [{"name": call["name"], "arguments": json.dumps(call["args"])} for call in answer]
    calls = [
        {"id": f"made{at}", "type": "function", "function": function}
        for at, function in enumerate(functions)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def refusal(_, body):
    """Each call must be followed by its result, and no turn may be empty."""
    waiting = []
    for message in body["messages"]:
        answers = message.get("tool_call_id")
        if answers != next(iter(waiting), None) or not (
            text_of(message) or "tool_calls" in message
        ):
            return 400, {"error": {"message": "The turns are out of order, or one is empty."}}, {}
        waiting = waiting[1:] + [call["id"] for call in message.get("tool_calls", ())]
    return None


def asked(body):
    """The last user turn."""
    return [text_of(each) for each in body["messages"] if each["role"] == "user"][-1]


def has_rule(body):
    return any(RULE in text_of(message) for message in body["messages"])

"""An endpoint whose replies a test writes, and the ways in which tests run against it."""

import json

from tests.world import World, reply_type, text_of


class Scripted(World):
    """`target(request)` gives the model's reply, and `edits(request)` the optimizer's edits."""

    def __init__(self, target, edits=lambda request: [], **options):
        super().__init__(**options)
        self._target, self._edits = target, edits

    def reply(self, body):
        request = "\n".join(map(text_of, body["messages"]))
        match reply_type(body):
            case None:
                return self._target(request)
            case "Diagnosis":
                return json.dumps({"groups": [{"cause": "A rule is missing.", "cases": [1]}]})
            case "Edits":
                edits = [{"find": find, "replace": new} for find, new in self._edits(request)]
                return json.dumps({"edits": edits})
        return super().reply(body)

    def sent_to(self, model):
        bodies = [body for body in self.requests if body["model"] == model]
        return ["\n".join(map(text_of, body["messages"])) for body in bodies]


def adding(rule):
    """An optimizer that always adds this rule."""
    return lambda request: [("", rule)]

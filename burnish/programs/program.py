"""What runs a candidate's prompts on a row."""

from collections.abc import Sequence
from typing import Protocol

from burnish.models.client import Client
from burnish.models.gateway import Gateway
from burnish.state.candidate import Prompts
from burnish.state.example import Example
from burnish.state.rollout import Rollout


class Program(Protocol):
    """One prompt on one model, or a user's app. Nothing else knows which."""

    def connect(self) -> Client:
        """Make the client that the gateway sends this program's requests to."""

    def run(
        self, runs: Sequence[tuple[Prompts, Example]], gateway: Gateway
    ) -> list[Rollout | None]:
        """Run each set of prompts on its row. None stands for a run that the cap cannot pay for."""

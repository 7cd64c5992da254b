"""A stored run: the graph on a run folder's checkpoints and store."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore
from langgraph.types import Command, Interrupt, StateSnapshot

from burnish.graphs.adapter import NodeAdapter, as_plain_data
from burnish.graphs.compiled import BurnishGraph
from burnish.graphs.main import assemble
from burnish.models.ledger import read_account
from burnish.runs.databases import (
    THREAD_ID,
    open_databases,
    reporting_damage,
    require_whole,
    thread,
)
from burnish.runs.entry import BEFORE_REVIEW, node_before
from burnish.runs.folder import FORMAT, PROMPT, RESULT, FolderInUseError, RunFolder
from burnish.runs.test_reuse import relative_has_tested
from burnish.runtime.context import Context
from burnish.runtime.factory import Persistence, RuntimeFactory
from burnish.runtime.record import Record
from burnish.runtime.test_reuse import note_finalist
from burnish.state.counts import count
from burnish.state.errors import InputError
from burnish.state.progress import Progress
from burnish.state.result import Result
from burnish.state.review import Decision, Proposal
from burnish.state.search import Search
from burnish.state.usage import Limits, Usage

THREAD = thread(THREAD_ID)


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    graph: BurnishGraph
    saver: SqliteSaver
    store: BaseStore
    factory: RuntimeFactory

    @classmethod
    @contextmanager
    def create(cls, draft: RunFolder, factory: RuntimeFactory | None = None) -> Iterator[Run]:
        """Connect the graph to a folder's databases, making any that are missing."""
        with open_databases(draft) as databases:
            saver, store, factory = databases.saver, databases.store, factory or RuntimeFactory()
            graph = assemble(NodeAdapter(factory), checkpointer=saver, store=store)
            yield cls(draft, graph, saver, store, factory)

    @classmethod
    @contextmanager
    def open(cls, folder: RunFolder) -> Iterator[Run]:
        """Open a run to read it. Where that would need a write that is barred, read a copy."""
        is_old = folder.manifest.format < FORMAT
        with reporting_damage(folder), ExitStack() as stack:
            source = folder
            if folder.is_writable and is_old:
                with suppress(FolderInUseError), folder.locked():
                    _make_current(folder, folder)
            if not folder.is_writable or folder.manifest.format < FORMAT:
                source = stack.enter_context(folder.copied())
            _make_current(source, folder)
            yield stack.enter_context(cls.create(source))

    @classmethod
    @contextmanager
    def open_locked(cls, folder: RunFolder, factory: RuntimeFactory) -> Iterator[Run]:
        """Open a run to carry it on."""
        folder.manifest  # noqa: B018 (refuses what is not a run, before any file is made in it)
        with folder.locked(), reporting_damage(folder):
            _make_current(folder, folder)
            with cls.create(folder, factory) as run:
                yield run

    def record(self, state: Search) -> Record:
        return self.factory.record(state.setup, Persistence(self.store))

    def enter(self, state: Search) -> None:
        """Write a checkpoint from which the graph carries on with this state.

        If the node that wrote it is no longer in the graph, the state itself says where it joins.
        """
        if self.proposal:
            node = BEFORE_REVIEW
        else:
            node = state.node if state.node in self.graph.nodes else node_before(state)
        self.graph.update_state(THREAD, as_plain_data(dict(state)), as_node=node)

    def past(self) -> list[dict[str, Any]]:
        """The state at each step, as plain data. The graph's own history would validate each."""
        first, *later = list(self.saver.list(THREAD))[::-1]
        # Entering again repeats a state, and is no step.
        steps = [first, *(each for each in later if each.metadata["source"] != "update")]
        return [each.checkpoint["channel_values"] for each in steps]

    @property
    def snapshot(self) -> StateSnapshot:
        return self.graph.get_state(THREAD)

    @property
    def state(self) -> Search:
        state, cap = state_of(self.snapshot.values), self.folder.manifest.cap
        return state.but(setup=state.setup.with_cap(cap)) if cap else state

    @property
    def proposal(self) -> Proposal | None:
        """The pending review, even if the node that asked for it has another name now."""
        latest = self.saver.get_tuple(THREAD)
        writes = [value for _, _, value in (latest.pending_writes or ())] if latest else []
        lists = [value for value in writes if isinstance(value, list | tuple)]
        waiting = [each for value in lists for each in value if isinstance(each, Interrupt)]
        return Proposal.model_validate(waiting[0].value) if waiting else None

    def finished(self) -> tuple[Search, Result]:
        """The last state and its result. Raises InputError if there is no result yet."""
        state, path = self.state, self.folder.path
        if state.result is None:
            raise InputError(f"{path} has not finished. Run `burnish resume {path}`.")
        return state, state.result

    def usage(self, state: Search) -> Usage:
        return read_account(self.store, state.setup.run_id).paid

    def change_cap(self, cap: Limits) -> None:
        state = self.state
        cap, paid = state.setup.with_cap(cap).cap, self.usage(state)
        if not state.result and not cap.allow(paid):
            raise InputError(
                f"This run has already spent {count(paid.calls, 'call')} and "
                f"{count(paid.tokens, 'token')}, "
                f"which count toward its cap. A cap of {cap} is below that."
            )
        self.folder.manifest = self.folder.manifest.but(cap=cap)

    def carry_on(
        self, decision: Decision | None, on_progress: Callable[[Progress], None] | None
    ) -> Result:
        """Run until the end or the next review."""
        if decision and not self.proposal:
            raise InputError(f"{self.folder.path} is not waiting for a review.")
        state = self.state
        if not state.result and not self.snapshot.tasks:
            self.enter(state)
        if relative_has_tested(self.folder):
            note_finalist(self.store, state.setup.run_id, None)
        self.graph.invoke(
            Command(resume=decision.model_dump()) if decision else None,
            THREAD,
            context=Context(cap=self.folder.manifest.cap, on_progress=on_progress),
        )
        state = self.state
        result = state.result or Result(
            status="awaiting_review",
            returned=state.best.prompts,
            baseline=state.baseline.prompts,
            usage=self.usage(state),
            proposal=self.proposal,
        )
        if state.result:
            self.folder.write(PROMPT, json.dumps(result.messages, indent=2, ensure_ascii=False))
            self.folder.write(RESULT, json.dumps(result.as_json(), indent=2, ensure_ascii=False))
        return result.but(run=str(self.folder.path))


def state_of(values: dict[str, Any]) -> Search:
    return Search.model_validate({key: values[key] for key in Search.model_fields if key in values})


def _make_current(folder: RunFolder, shown_as: RunFolder) -> None:
    """Refuse a damaged folder, and upgrade an old one."""
    require_whole(folder, shown_as)
    if folder.manifest.format < FORMAT:
        from burnish.runs.migration.upgrade import upgrade

        upgrade(folder)

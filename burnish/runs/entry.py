"""Where a stored state joins the graph, if the node that wrote it is no longer there."""

from burnish.nodes.label import label
from burnish.nodes.plan import plan
from burnish.nodes.prepare import prepare
from burnish.nodes.prune import prune
from burnish.nodes.reason import reason
from burnish.state.search import Search

BEFORE_REVIEW = prune.__name__
BEFORE_VALIDATION = reason.__name__
BEFORE_SCORING = label.__name__


def node_before(state: Search) -> str:
    """A node whose edges lead to the work that this state has left to do."""
    if not state.moves and not state.stop_reason:
        return prepare.__name__ if state.needs_answers else BEFORE_SCORING
    if state.stop_reason:
        return BEFORE_SCORING if state.pending else BEFORE_REVIEW
    has_proposed = state.pending or state.candidates[-1].move == state.moves
    if state.move and not has_proposed and not state.again:
        return state.move.proposer if state.feedback else plan.__name__
    wrote_examples = state.move and state.move.proposer in ("reason", "critique_examples")
    is_unreviewed = any(each.status == "proposed" for each in state.candidates)
    return BEFORE_VALIDATION if wrote_examples and is_unreviewed else BEFORE_REVIEW

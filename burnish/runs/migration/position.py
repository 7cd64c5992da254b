"""Where an old search stood, in the new search's terms: its move, and the moves that are left."""

from burnish.recipes.stages import agenda
from burnish.runs.migration.prompts import Old
from burnish.state.recipe import Move, Proposer, Recipe
from burnish.state.search import Update

# The first of each group of old nodes began the move.
_NODES: list[tuple[Proposer, str]] = [
    ("mutate", "mutate score_mutations"),
    ("critique", "critique synthesize review_instruction score_instruction"),
    ("critique", "critique_again synthesize_again review_again score_again"),
    ("critique_examples", "critique_examples synthesize_examples validate_synthetic"),
    ("select_examples", "select_examples review_examples score_examples"),
    ("reason", "reason validate review_reasoning score_reasoning"),
    ("intent", "intent score_intent"),
    ("persona", "persona score_persona"),
    ("formula", "fill_placeholders score_base try_features score_features add_feature"),
    ("shots", "draw_shots score_shots adopt_shots"),
]
_PROPOSERS: dict[str, Proposer] = {
    **{node: proposer for proposer, nodes in _NODES for node in nodes.split()},
    "review_synthetic": "critique_examples",
    "score_synthetic": "critique_examples",
}
_FIRST_NODES = {"advance", "review_finalist", *(nodes.split()[0] for _, nodes in _NODES)}
_BEFORE_THE_SEARCH = {"prepare", "label", "invent", "calibrate", "score_seed"}
_ROUND_ENDS = {"finish_round", "finish_sequence"}


def begins_move(old: Old) -> bool:
    return old["node"] in _FIRST_NODES


def position(old: Old, recipe: Recipe) -> Update:
    """The fields of the state that say what the search does next."""
    if old["node"] in _BEFORE_THE_SEARCH:
        return {"agenda": agenda(recipe)}
    if old["stage"] is None:
        return {"stop_reason": "stages done", "final_edit": _settled_finalist(old)}
    move, *rest_of_stage = _moves_left_in_stage(old, recipe)
    if recipe.repeat:
        # This recipe has other stages now, so it makes one whole pass over them.
        left = agenda(recipe)
    else:
        later = recipe.but(stages=tuple(recipe.order[old["moves"] :]))
        left = [*rest_of_stage, *agenda(later)]
    return {"move": move, "agenda": left, "again": _is_unfinished(old)}


def _settled_finalist(old: Old) -> int | None:
    """The reviewer's edit that waits to be scored, or a finalist that needs no more review."""
    if edits := _pending(old):
        return edits[0]
    is_reviewed = old["node"] != "advance" and not old["problem"]
    return int(old["leader"]) if is_reviewed else None


def _moves_left_in_stage(old: Old, recipe: Recipe) -> list[Move]:
    """The move under way, and then the others of its stage."""
    node, stage = old["node"], old["stage"]
    if stage == "format":
        return [Move(stage=stage, proposer="fix_format")]
    one_round = recipe.but(stages=(stage,), skip=(), refine_rounds=1, sequential_rounds=1)
    moves = agenda(one_round)
    proposers = [move.proposer for move in moves] or ["critique"]
    proposer = _PROPOSERS.get(node, proposers[-1 if node in _ROUND_ENDS else 0])
    rest_of_round = moves[proposers.index(proposer) + 1 :] if proposer in proposers else []
    rounds = {"instruction": recipe.refine_rounds, "sequential": recipe.sequential_rounds}
    begun = old["round"] + (node not in _ROUND_ENDS)
    later_rounds = moves * (rounds.get(stage, 1) - begun)
    return [Move(stage=stage, proposer=proposer), *rest_of_round, *later_rounds]


def _is_unfinished(old: Old) -> bool:
    """Whether the move has to be made once more, after any waiting candidates are scored."""
    node, study = old["node"], old["study"]
    if old["stage"] == "formula" and node != "advance":
        return bool(set(study["offered"]) - set(study["selected"]))
    if node in ("draw_shots", "score_shots"):
        return bool(study["shots"])
    was_sent_back = node.startswith("review") and old["sent_back"] and not _pending(old)
    return bool(was_sent_back and old["feedback"])


def _pending(old: Old) -> list[int]:
    return [each["id"] for each in old["candidates"] if each["status"] in ("proposed", "approved")]

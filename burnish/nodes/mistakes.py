"""Looking for a candidate's mistakes where they will not bias its next race."""

from burnish.nodes.lab import Lab
from burnish.state.candidate import Candidate
from burnish.state.search import Search

MOST_BLOCKS = 4
# Looking must leave this many times its own cost for the race that follows.
MARGIN = 3


def find_mistakes(state: Search, lab: Lab, candidate: Candidate) -> Candidate:
    """Try rows from the back of the pool until there are enough fresh mistakes to learn from."""
    if state.recipe.scoring == "batch":
        return candidate
    size, purse = state.recipe.block_size, lab.purse
    spare = state.rows_open_to(candidate)[state.setup.dev_size :][::-1]
    untried = [row for row in spare if row not in candidate.marks]
    for start in range(0, min(len(untried), MOST_BLOCKS * size), size):
        block = untried[start : start + size]
        enough = len(spare_failures(state, candidate)) >= state.recipe.mistakes_shown
        race = purse.per_row(candidate) * state.setup.dev_size
        if enough or not purse.affords(purse.bill([candidate], block) * MARGIN + race):
            break
        [candidate] = lab.evaluate([candidate], block)
    return candidate


def spare_failures(state: Search, candidate: Candidate) -> list[int]:
    return [row for row in candidate.failures[::-1] if row not in state.dev_rows]

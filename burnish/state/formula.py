"""Prompt formulas: the features, the texts that fill them, and what the search found."""

from statistics import fmean, stdev

from burnish.state.value import Value

FEATURES = ("polite", "action", "competencies", "answers", "format", "inline")


class FormulaTexts(Value):
    """A text left empty is taken from the data or written by the optimizer model."""

    base: str = ""
    """The task as one question, which is the whole prompt when every feature is off."""
    action: str = ""
    """A command that names what to do, such as "Compare the two sentences."."""
    competencies: str = ""
    """What to draw on, as a noun phrase, such as "syntax and semantics"."""
    answers: str = ""
    """A command that lists the allowable answers."""
    format: str = ""
    """A command that gives the form of the answer."""
    features: dict[str, str] = {}
    """Features of your own: a name, and the sentence that it adds."""
    baselines: dict[str, list[str]] = {}
    """Formulas to compare with on the test split: a name, and its features."""


class FeatureTrial(Value):
    feature: str
    candidate: int
    score: float
    effect: float
    """The change from the formula without it, on the same rows."""
    rows: int


class SelectionStep(Value):
    start: tuple[str, ...]
    score: float
    trials: tuple[FeatureTrial, ...]
    added: str | None


class ShotDesign(Value):
    name: str
    candidates: tuple[int, ...]
    scores: tuple[float, ...] = ()
    mean: float = 0.0
    deviation: float = 0.0

    def scored(self, scores: list[float]) -> ShotDesign:
        deviation = stdev(scores) if len(scores) > 1 else 0.0
        return self.but(scores=tuple(scores), mean=fmean(scores), deviation=deviation)


class BaselineScore(Value):
    name: str
    features: tuple[str, ...]
    score: float
    p_value: float | None
    """The paper's t-test against the selected formula, over ten subsets. It decides nothing."""


class FormulaStudy(Value):
    texts: FormulaTexts = FormulaTexts()
    base: int = 0
    """The candidate that has no feature."""
    current: int = 0
    """The candidate that has the selected features."""
    inherited: tuple[str, ...] = ()
    """In a run of format 1 or 2, the features that the base had from an earlier study."""
    rows_shown: tuple[str, ...] = ()
    """The rows that the texts were written from."""
    offered: tuple[str, ...] = ()
    left_out: dict[str, str] = {}
    """Each feature that cannot apply, and why."""
    selected: tuple[str, ...] = ()
    trying: dict[str, int] = {}
    """The candidate that tries each feature in the current step."""
    path: tuple[SelectionStep, ...] = ()
    zero_shot: float | None = None
    shots: tuple[ShotDesign, ...] = ()
    adopted_shots: str | None = None
    baselines: tuple[BaselineScore, ...] = ()
    selected_score: float | None = None
    """The test score of the selected formula with no examples, when there are baselines."""

"""Rows with the grades of two prompts, written out or drawn at random."""

from functools import cache

import numpy as np

from burnish.state.example import Example, Grade

RIGHT, WRONG = Grade(score=1, answer=""), Grade(score=0, answer="")


@cache
def row(label):
    return Example(inputs={}, answers=(str(label),))


@cache
def grade(gold, answer):
    return Grade(score=gold == answer, answer=str(answer))


def labelled(golds, *predictions):
    """Rows, then each prompt's grades."""
    return [row(gold) for gold in golds], *(
        list(map(grade, golds, each, strict=True)) for each in predictions
    )


def scored(before, after):
    grades = ([Grade(score=score, answer="") for score in each] for each in (before, after))
    return [row("")] * len(before), *grades


def paired(changes):
    """Rows and grades in which 1 is a row that was fixed, and -1 one that was broken."""
    before = [WRONG if change > 0 else RIGHT for change in changes]
    after = [WRONG if change < 0 else RIGHT for change in changes]
    return [row("")] * len(changes), before, after


def counted(wins, losses, ties):
    return paired([1] * wins + [-1] * losses + [0] * ties)


def drawn(rng, size, fixed, broken):
    return paired(rng.choice([1, -1, 0], size, p=[fixed, broken, 1 - fixed - broken]).tolist())


def classified(rng, size, shares, before, after):
    """Two classifiers that are right at these rates, and otherwise name another class."""
    golds = rng.choice(len(shares), size, p=np.divide(shares, sum(shares)))
    guesses = []
    for accuracy in (before, after):
        others = (golds + rng.integers(1, len(shares), size)) % len(shares)
        guesses.append(np.where(rng.random(size) < accuracy, golds, others).tolist())
    return labelled(golds.tolist(), *guesses)


def noisy(rng, size, gain=0.0, noise=0.1):
    before = rng.uniform(0.4, 0.6, size)
    return scored(before, np.clip(before + rng.normal(gain, noise, size), 0, 1))


def rate(outcomes):
    return np.mean(list(outcomes))

"""Near-duplicates, and rows that may not be tested."""

from random import Random

import pytest

from burnish.data.duplicates import group_near_duplicates
from burnish.data.load import load_dataset
from burnish.data.split import count_distinct, near_duplicates_of, shown_in, split
from burnish.state.example import Example, input_key
from burnish.state.task import Task
from tests.world import World

TEXT = "My parcel never came, and it's urgent"
COPIES = [
    "{}!",
    "{} ?!",
    '"{}."',
    "Re: {}",
    "FW: RE[2]: {}...",
    "RT @ann: {}",
    "Hi team, {}. Thanks!",
    "[URGENT] {} (copy)",
    "Dear support, {}\nBest regards, Ann",
    "{} 😀",
]


def example(text, answer="x", **others):
    return Example(inputs={"text": text, **others}, answers=(answer,))


def load(texts, test=None):
    def records(texts):
        labels = Random(0)
        return [{"text": text, "label": labels.choice("abc")} for text in texts]

    task = Task(prompt="Do it.", examples=records(texts), test_data=test and records(test))
    return load_dataset(task)


def divide(dataset, test_size=999, seed=0, **keys):
    sizes = {"test_size": test_size, "pool_size": 999}
    return split(dataset, **sizes, seed=seed, classes=True, balanced=False, **keys)


def orders(numbers, forms=("{}",)):
    return [form.format(f"order {n} has not come to my door") for n in numbers for form in forms]


def numbers(examples):
    return [int(each.text.split("order ")[1].split()[0]) for each in examples]


@pytest.mark.parametrize("form", COPIES)
def test_a_row_with_trimmings_is_a_near_duplicate(form):
    copy = form.format(TEXT)
    assert near_duplicates_of([example(TEXT)])(example(copy))
    assert near_duplicates_of([example(copy)])(example(TEXT))
    assert count_distinct(load([copy, TEXT])) == (1, None)
    is_copy = near_duplicates_of([example(TEXT, plan="pro")])
    assert [is_copy(example(copy, plan=plan)) for plan in ("pro", "free")] == [True, False]


@pytest.mark.parametrize(
    "texts",
    [
        ["Where is item 100?", "Where is item 101?"],
        ["The printer is broken again", "The scanner is broken again"],
        ["What is 2 + 3?", "What is 2 - 3?", "What is 2.3?", "What is 23?", "What is 2 + 3 + 4?"],
        ["Close this: ( [", "Close this: [ (", "Close this: ( {"],
        ["Ann beat Bo", "Bo beat Ann"],
        ["x . o . x", "x o . . x"],
        ["refund", "refund not received", "?", "!", "Hi", "Hello"],
        [ticket for ticket, _ in World().rows(500)],
    ],
)
def test_rows_that_share_a_template_are_not(texts):
    assert count_distinct(load(texts)) == (len(texts), None)
    assert not any(map(near_duplicates_of([example(texts[0])]), map(example, texts[1:])))


@pytest.mark.parametrize("seed", range(5))
def test_a_group_counts_once_on_one_side(seed):
    dataset = load(orders(range(40), ["{}", *COPIES]))
    rows = divide(dataset, 15, seed)
    assert len(rows.test) == 15
    assert sorted(numbers(rows.pool + rows.test)) == list(range(40))


def test_copies_of_the_users_test_rows_leave_the_search():
    dataset = load(orders(range(20), ["Re: {}"]), test=orders(range(10, 30), ["{}", "{}!"]))
    rows = divide(dataset)
    assert count_distinct(dataset) == (10, 20)
    assert sorted(numbers(rows.pool)) == list(range(10))
    assert sorted(numbers(rows.test)) == list(range(10, 30))


def is_an_early_reply(row):
    return row.text.startswith("Re:") and numbers([row])[0] < 20


def test_a_barred_row_bars_its_group_and_stays_in_the_search():
    rows = divide(load(orders(range(40), ["{}", "Re: {}"])), 15, never_test=is_an_early_reply)
    assert len(rows.test) == 15
    assert min(numbers(rows.test)) >= 20
    assert set(numbers(rows.pool)) >= set(range(20))


def test_a_barred_row_of_either_file_is_not_tested():
    test = orders(range(10)) + orders(range(10, 25), ["Re: {}"])
    rows = divide(load(orders([*range(10), 99], ["Re: {}"]), test), never_test=is_an_early_reply)
    assert sorted(numbers(rows.test)) == list(range(20, 25))


PROMPT = """Answer yes or no. Send a refund to billing. The classes are: small, large.
Ticket: "My  parcel never came,
and it's urgent!"
Queue: shipping
big -> large
{"text": "Two lines\\nof a complaint", "queue": "legal"}
Q: Refund me
A: billing"""


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        (example(TEXT), True),
        (example(f"Re: {TEXT}"), True),
        (example(TEXT, "shipping", plan="pro"), True),
        (example("Two lines\nof a complaint"), True),
        (example("big", "large"), True),
        (example("Refund me!", "billing"), True),
        (example("Send a refund to billing.", "returns", ticket="Where is it?"), False),
        (example("My parcel never came, and it's late"), False),
        (example("yes", "no"), False),
        (example("refund", "billing"), False),
        (example("small", "large"), False),
        (example("big", "huge"), False),
    ],
)
def test_a_prompt_shows_the_rows_that_it_quotes(row, shown):
    assert shown_in(PROMPT)(row) is shown


def test_grouping_agrees_with_the_test_of_one_pair():
    random, verdicts = Random(0), set()
    for _ in range(500):
        words = random.choices(["parcel", "refund", "late", "7"], k=8)
        pair = [" ".join(words[random.randrange(3) : random.randrange(4, 9)]) for _ in range(2)]
        first, second = (Example(inputs={"plan": "gold", "text": text}) for text in pair)
        grouped = group_near_duplicates([first.inputs.values(), second.inputs.values()]) == [0, 0]
        assert grouped == near_duplicates_of([first])(second), pair
        verdicts.add(grouped)
    assert verdicts == {True, False}


def test_no_kind_of_space_changes_an_inputs_key():
    for space in filter(str.isspace, map(chr, range(0x3001))):
        texts = [f"{space}Late{space}parcel{space}", f"late{space * 2}parcel"]
        assert input_key(texts) == "late parcel\nlate parcel"

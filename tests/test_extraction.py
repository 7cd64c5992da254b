"""What each metric reads in replies of every kind."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import burnish
from burnish.scoring.metrics import load_metric
from burnish.state.example import Example

QUEUES = ("billing", "shipping", "tech_support")
QUESTION = "Which city is the capital of France?\n(A) Lyon\n(B) Paris\n(C) Nice\n(D) Lille"

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def read(metric, reply, gold, labels=None, question="?"):
    """The extracted answer, or None if the reply holds none."""
    grade = load_metric(metric, labels)(reply, Example(inputs={"q": question}, answers=(gold,)))
    return grade.answer if grade.legal else None


WRAPPINGS = [
    "@",
    "  @.\n",
    "**@**",
    '"@"',
    "`@`",
    "```\n@\n```",
    "```text\n@\n```",
    "<ANS_START>@<ANS_END>",
    "I weighed it all.\n<answer>\n@\n</answer> Hope that helps!",
    "Put it in <answer></answer> tags? Here: <ANSWER>@</ANSWER>",
    "<answer>@",
    "<think>The answer is 99, or shipping.</think>\n@",
    "The answer is 99, or shipping.</think>@",
    '{"reasoning": "The answer is 99, or shipping.", "answer": "@"}',
    'Here you are:\n```json\n{"answer": "@", "confidence": 0.9}\n```',
    "{'answer': '@',}",
    '{"reasoning": "a "quoted" word\nand a new line", "answer": "@"',
    '{"verdict_for_this": "@", "explanation": "Not 99, and not shipping."}',
    r"Hence $\boxed{@}$.",
    r"Hence \[ \boxed{\text{@}} \]",
    "So the answer is @.",
    "The final answer is: **@**",
    "**Answer:** @",
    "**Answer: @**",
    "**The answer is @.**",
    "## Final Answer\n\n@",
    "Answer: @\r\nExplanation: it is not 99 or shipping.",
    "The answer is 99. Wait, I misread. The answer is @.",
    "The answer is @. This answer is supported by the text.",
    "The answer is @ because nothing else fits.",
    "@\n\nI chose this after reading all 3 lines.",
    "@\n\nQuestion: What about this one?\nAnswer: 99 shipping",
    "Answer: @\n\nQ: And the next?\nA: So the answer is 99 shipping.",
    "@\n\nTicket: Where is my parcel?\nAnswer: 99 shipping",
    "Question: what is it?\nAnswer: @",
    "@<|im_end|>shipping 99",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    ("metric", "answer", "labels"),
    [("choice", "billing", QUEUES), ("number", "-12.5", None), ("exact", "New York", None)],
)
def test_an_answer_is_found_however_it_is_wrapped(wrapping, metric, answer, labels):
    assert read(metric, wrapping.replace("@", answer), answer, labels) == answer


@pytest.mark.parametrize("metric", ["exact", "choice", "number", "contains", "f1", "set"])
@pytest.mark.parametrize("reply", ["", " \n", "<think>So the answer is 7"])
def test_silence_and_unfinished_thinking_hold_no_answer(metric, reply):
    assert read(metric, reply, "7", ("7", "8")) is None


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("$1,234.50", "1234.5"),
        ("The answer is -$40.", "-40"),
        ("The answer is \u22127", "-7"),
        ("18 dollars a day", "18"),
        ("12km", "12"),
        ("The answer is 25%.", "25"),
        ("The answer is 3/4.", "0.75"),
        ("The answer is 2 1/2 cups.", "2.5"),
        (r"\boxed{\frac{1}{8}}", "0.125"),
        (r"\boxed{1{,}000}", "1000"),
        (r"\boxed{\$2,\!500}", "2500"),
        (r"The answer is $3 \times 10^{5}$.", "300000"),
        ("The answer is 1.5 million.", "1500000"),
        ("The answer is 12 500.", "12500"),
        ("The answer is twenty-one.", "21"),
        ("Five.", "5"),
        ("He has seven apples left.", "7"),
        ("The answer is 6 * 7 = 42.", "42"),
        ("The answer is 42 (6 * 7).", "42"),
        ("The answer is 42, not 41.", "42"),
        ("The answer is 4 boxes of 12.", "4"),
        ("The answer is 4 boxes (48 eggs).", "4"),
        ("It is 42, not 41.", "42"),
        ("She had 8 and ate 3.\n8 - 3 = 5\n#### 5", "5"),
        ("1. She had 8.\n2. She ate 3.\n3. That leaves 5.", "5"),
        ("1. Start with 8 apples\n2. Take 3 away, leaving 5", "5"),
        ("8 - 3 = 5", "5"),
        ("8-3=5 apples for 2 days", "5"),
        ("She has 5 left after eating 3.", "5"),
        ("She has 5 left. She began with 8 and ate 3.", "5"),
        ("She has 5 left, because 8 - 3 = 5.", "5"),
        ("First, 8 + 2 = 10. So she has 3.", "3"),
        ("5. She began with 9 and lost 4.", "5"),
        ("123456789012345678901", "123456789012345678901"),
        ("Answer: She starts with 8. She buys 1. 9 - 4 = 5. She has 5 left.", "5"),
        ("Answer: 8 + 1 = 9\n9 - 4 = 5", "5"),
        ("Answer:\n1. Start: 8\n2. Eat 3\n3. Left: 5", "5"),
        ("The answer is that after eating 3 she has 5.", "5"),
        ("Result: 12\nThen subtract 7, so she has 5.", "5"),
        ("5 or 6", None),
        ("The answer is 5 or 6.", None),
        ("The answer is between 5 and 6.", None),
        ("The answer is 5-6.", None),
        (r"\boxed{5} or \boxed{6}", None),
        ("1, 2, 4, 5", None),
        ("4\n5\n6", None),
        ("The answer is not 5.", None),
        ("Is it 5?", None),
        ("The answer is 5 + 2.", None),
        (r"\boxed{5\sqrt{2}}", "7.07106781186548"),
        (r"\boxed{5\pi}", "15.7079632679490"),
        (r"\boxed{2^{10}}", "1024"),
        ("Answer: 10⁶", "1000000"),
        ("Answer: 12 cm²", "12"),
        (r"\boxed{12 \text{ cm}^{2}}", "12"),
        (r"\boxed{90^\circ}", "90"),
        ("The answer is negative five.", "-5"),
        ("The answer is - 5 degrees.", "-5"),
        ("It fell to \u20135.", "-5"),
        ("Answer: -R$ 500", "-500"),
        ("Answer: -USD 500", "-500"),
        ("Answer:\n- 5", "5"),
        ("-½", "-0.5"),
        ("Answer: $5m", "5000000"),
        ("Answer: 5m", "5"),
        ("Answer: 1.2bn", "1200000000"),
        ("答案是3万。", "30000"),
        ("答案是5个。", "5"),
        ("Antwort: 18 Euro", "18"),
        ("I give it 4 out of 5.", "4"),
        ("Tom owns 5 cars.", "5"),
        ("Profit is 5 dollars.", "5"),
        ("about 5", "5"),
        ('{"count": 5, "unit": "kg"}', "5"),
        ('{"count": 5, "weight": 7}', None),
        ("答案是3万5千。", None),
        ("答案不是5。", None),
        ("Answer: 5 Millionen", None),
        ("Answer: 5 hundred", None),
        ("Answer: 70.000 €", None),
        ("Answer: <5", None),
        (r"\boxed{x \le 5}", None),
        (r"\boxed{\log 5}", None),
        (r"\boxed{x + 5}", None),
        (r"\boxed{2^{n}}", None),
        (r"\boxed{x^{-2}}", None),
        (r"\boxed{2^3 + 1}", None),
        (r"\boxed{[0, 5]}", None),
        ("It is 5.\n\\boxed{5y}", None),
        (r"\boxed{\frac{x}{5}}", None),
        ("The answer is 5^2.", "25"),
        ("The answer is 5:30.", None),
        ("The answer is 5/12/2020.", None),
        ("It is more than 5.", None),
        ("The answer is 5. No, the answer is impossible to know.", None),
        ("She had 8 apples and ate 3.", None),
        ("First, 2 + 3 = 5. Then we multiply that by the", None),
        ("First, 2 + 3 = 5. Then 5 * 2 = (5 -", None),
        ("No one can tell.", None),
    ],
)
def test_numbers(reply, number):
    assert read("number", reply, "5", question="Ann had 8 apples and ate 3.") == number


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("BILLING", "billing"),
        ("Tech support", "tech_support"),
        ("tech-support.", "tech_support"),
        ("Queue: shipping", "shipping"),
        ("Billing. The parcel's shipping is beside the point.", "billing"),
        ("Billing - they were charged twice for shipping", "billing"),
        ("Billing\n\nTicket: My parcel is late\nQueue: shipping", "billing"),
        ("This belongs in the billing queue.", "billing"),
        ("This ticket is about billing. It mentions a shipping fee.", "billing"),
        ("The billing queue should handle it. The shipping fee was charged twice.", "billing"),
        ("It goes to **billing**, although shipping is mentioned.", "billing"),
        ("It is not shipping, it is billing.", "billing"),
        ("Billing, not shipping.", "billing"),
        ("Not shipping but billing", "billing"),
        ("I would pick billing rather than shipping.", "billing"),
        ("Shipping? No. Billing.", "billing"),
        ("It could be shipping. The charge matters more. So it is billing.", "billing"),
        ("Of billing, shipping and tech support, the best fit is shipping.", "shipping"),
        ('{"queue": "billing", "urgent": true}', "billing"),
        ("Shipping is ruled out. The queue is billing.", "billing"),
        ("Although it starts as shipping, the complaint concerns billing.", "billing"),
        ("Billing, the first option, fails. I choose shipping.", None),
        ("Billing comes up, but the point lies elsewhere.", None),
        ("It is far from billing.", None),
        ("Billing: no", None),
        ("Not billing.", None),
        ("This isn't a billing issue.", None),
        ("I don't think that this is really a matter for billing.", None),
        ("Billing is wrong here.", None),
        ("billing or shipping", None),
        ("billing or refunds", None),
        ("billing/shipping", None),
        ("billing, shipping, tech_support", None),
        ("billing\nshipping\ntech_support", None),
        ("- billing\n- shipping", None),
        ("1. billing\n2. shipping\n3. tech_support", None),
        ("Billing: for charges.\nShipping: for parcels.", None),
        ("The answer is billing and shipping.", None),
        ("<answer>billing</answer><answer>shipping</answer>", None),
        ('{"answer": ["billing", "shipping"]}', None),
        ("It may be billing. It may be shipping.", None),
        ("Is it billing?", None),
        ("If it is billing, ask them.", None),
        ("It mentions billing.\nAnswer: refunds", None),
        ("rebilling", None),
        ("Billing issue", "billing"),
        ("Definitely billing.", "billing"),
        ("Kategorie: billing", "billing"),
        ('{"queue": "billing", "summary": "It is shipping."}', "billing"),
        ('{"result": {"category": "refunds", "ticket": "billing"}}', None),
        ('{"queue": "billing", "runner_up": "shipping"}', None),
        ('{"queue": "refunds", "q": "billing"}', None),
        ('{"q": "billing"}', None),
    ],
)
def test_labels(reply, label):
    assert read("choice", reply, "billing", QUEUES) == label


@pytest.mark.parametrize(
    ("labels", "reply", "label"),
    [
        (("paraphrased", "not paraphrased"), "They are not paraphrased.", "not paraphrased"),
        (("paraphrased", "not paraphrased"), "They aren't paraphrased.", "not paraphrased"),
        (("paraphrase", "not paraphrase"), "S1 and S2 are paraphrases", "paraphrase"),
        (("paraphrase", "not paraphrase"), "yes, paraphrase", "paraphrase"),
        (("paraphrase", "not paraphrase"), "No, this is not a paraphrase.", "not paraphrase"),
        (("paraphrase", "not paraphrase"), "paraphrase or not paraphrase", None),
        (("paraphrase", "not paraphrase"), "I am not sure that it is a paraphrase.", None),
        (("spam", "not_spam"), "Non-spam", "not_spam"),
        (("valid", "invalid"), "The argument is invalid.", "invalid"),
        (("valid", "invalid"), "The argument is not valid.", None),
        (("positive", "very positive"), "Very positive!", "very positive"),
        (("C", "C++", "C#"), "It is C++.", "C++"),
        (("C", "C++", "C#"), "It is C#.", "C#"),
        (("A", "A+", "A-"), "A-", "A-"),
        (("<=50K", ">50K"), "Answer: >50K", ">50K"),
        (("-1", "0", "1"), "The label is -1.", "-1"),
        (("0.0", "1.0"), "1", "1.0"),
        (("0", "1", "2"), "2 (contradiction)", "2"),
        (("0", "1", "2"), "Sentence 1 has 2 dogs.", None),
        (("0", "1", "2"), "1. Read the premise.\n2. Compare.", None),
        (("0", "1", "2"), "1.5", None),
        (("Yes", "No"), "Yes, there is no doubt.", "Yes"),
        (("Yes", "No"), "No, not at all.", "No"),
        (("Yes", "No"), "No it does not.", "No"),
        (("Yes", "No"), "Yes they are the same", "Yes"),
        (("Yes", "No"), "The two are the same, so yes.", "Yes"),
        (("Yes", "No"), "I have no idea.", None),
        (("Yes", "No"), "No one can say.", None),
        (("Yes", "No"), "Yes and no.", None),
        (("Yes", "No"), "Answer yes or no.", None),
        (("négatif", "positif"), "NE\u0301GATIF", "négatif"),
        (("正面", "负面"), "答案是正面。", "正面"),
        (("正面", "负面"), "这不是正面的。", None),
        (("👍", "👎"), "👍", "👍"),
    ],
)
def test_labels_that_resemble_each_other_or_everyday_words(labels, reply, label):
    assert read("choice", reply, labels[0], labels) == label


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "(B)"),
        ("b)", "(B)"),
        ("B. Paris", "(B)"),
        ("B Paris", "(B)"),
        ("Option B", "(B)"),
        ("The answer is (B) Paris.", "(B)"),
        ("The answer is A because it is big.", "(A)"),
        ("The correct option is D.", "(D)"),
        ("(A) is wrong. (B) is correct.", "(B)"),
        ("B\n\nA. Lyon is smaller.\nC. Nice is by the sea.", "(B)"),
        ("B. Paris\n\nExplanation:\nA. Lyon is smaller.", "(B)"),
        ("Paris", "(B)"),
        ("The capital of France is Paris.", "(B)"),
        ("A city called Paris.", "(B)"),
        ("A good question.", None),
        ("Take vitamin C.", None),
        ("A. Lyon\nB. Paris\nC. Nice", None),
        ("The answer is (A) or (B).", None),
        ("The answer is A, B.", None),
        ("(B) Lyon", None),
        ("The answer is (E).", None),
        ("Perhaps the best option is A. The answer is (None of the above)", None),
        ("We begin. The first value is C = 4. The second is (B). Next we multiply it by", None),
    ],
)
def test_options(reply, letter):
    assert read("choice", reply, "(B)", ("(A)", "(B)"), QUESTION) == letter


@pytest.mark.parametrize(
    "question",
    ["Capital? A) Lyon B) Paris C) Nice", "Capital?\na. Lyon\nb. Paris", "A: Lyon\nB: Paris"],
)
def test_option_lists_in_other_layouts(question):
    assert read("choice", "paris", "B", question=question) == "B"


def test_a_letter_stands_for_its_option_when_the_gold_is_the_text():
    assert read("choice", "The answer is (B).", "Paris", question=QUESTION) == "Paris"


@pytest.mark.parametrize(
    ("reply", "gold", "score"),
    [
        ("So the answer is ] ) >.", "] ) >", 1),
        ("])>", "] ) >", 1),
        ("So the answer is ] ) > }.", "] ) >", 0),
        ("( ) )", ")", 0),
        ("The answer is St. Louis.", "St. Louis", 1),
        ("The answer is Paris. It lies on the Seine.", "paris", 1),
        ("Paris\nLyon\nNice", "Paris", 0),
        ("Paris, Texas", "Paris", 0),
        ("Not Paris", "Paris", 0),
        ("line one\nline two", "line one\nline two", 1),
        ("It\u2019s", "it's", 1),
        ("1,000", "1000.0", 1),
        ("-5", "5", 0),
        ("(0,1)", "(0, 1)", 1),
        ("(a, b)", "[a, b]", 0),
        ("[1,200, 3]", "[1200, 3]", 0),
        ("1.10", "1.1", 0),
        ("C", "C++", 0),
        ("Result: pass", "Result: pass", 1),
        ("Result: fail", "Result: pass", 0),
    ],
)
def test_exact_text(reply, gold, score):
    assert load_metric("exact", None)(reply, Example(inputs={}, answers=(gold,))).score == score


@seeded
@given(st.integers(-(10**15), 10**15), st.sampled_from(WRAPPINGS), st.sampled_from(["{}", "{:,}"]))
def test_any_integer_survives_any_wrapping(value, wrapping, style):
    assert read("number", wrapping.replace("@", style.format(value)), "0") == str(value)


@seeded
@given(st.permutations(QUEUES), st.sampled_from([", ", " or ", "\n", " / ", " and ", " "]))
def test_a_list_of_every_label_never_earns_credit(labels, separator):
    for template in ("@", "The answer is @.", "<answer>@</answer>"):
        assert (
            read("choice", template.replace("@", separator.join(labels)), "billing", QUEUES) is None
        )


FRAGMENTS = [
    *'{}[]()"*:,.-/\\\n 019eA',
    "<answer>",
    "<think>",
    r"\boxed{",
    "answer is",
    "not",
    '"a":',
]


@seeded
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join))
def test_any_text_gets_a_grade(reply):
    for name in ("exact", "choice", "number", "contains", "f1", "set", "json"):
        gold = json.dumps({"a": 1}) if name == "json" else "1"
        grade = load_metric(name, ("0", "1"))(reply, Example(inputs={"q": reply}, answers=(gold,)))
        assert 0 <= grade.score <= 1
        assert bool(grade.reason) == (grade.score < 1)
        assert grade.legal or grade.score == 0


@pytest.mark.parametrize("reply", ["9" * 5000, "1e999999999", '{"a":' * 5000, "1/0"], ids=len)
def test_absurd_values_are_no_answer(reply):
    assert read("number", reply, "1") is None
    assert read("json", reply, '{"a": 1}') is None


@pytest.fixture
def grade_file(tmp_path):
    def grade(records, metric):
        file = tmp_path / "replies.jsonl"
        file.write_text("\n".join(map(json.dumps, records)))
        return burnish.grade(file, metric).rows

    return grade


CASES = (Path(__file__).parent / "graded.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["kind"])
def test_an_answer_is_read_whole_or_earns_nothing(grade_file, case):
    record = {"reply": case["reply"], "gold": case["gold"]}
    others = [{"reply": "", "gold": gold} for gold in ("Ham", "Other")]
    for records in ([record], [record, *others]):
        graded = grade_file(records, case["metric"])[0]
        assert graded.score == case["score"] or (case.get("or_illegal") and not graded.legal)


@pytest.mark.parametrize(
    "template",
    ["@", "Answer: @", "<answer>@</answer>", '{"label": "@"}', "**@**."],
)
@pytest.mark.parametrize(
    "denial",
    [
        "Das ist kein „Spam“",
        "Dit is geen spam",
        "Spam is het niet",
        "Ce n'est pas du spam",
        "To nie jest spam",
        "Ei spam",
        "Spam: nein",
        "Không phải spam",
        "ไม่ใช่ spam",
        "spam नहीं है",
        "ليس spam",
        "spam 아닙니다",
    ],
)
def test_a_denial_in_any_language_is_illegal(template, denial):
    assert read("choice", template.replace("@", denial), "Spam", ("Ham", "Spam")) is None


@pytest.mark.parametrize(
    "others",
    [
        [],
        ["Spam", "Ham"] * 20,
        ["Ham"] * 40,
        ["Spam, Werbung", "Werbung", "Ham", "Spam, Betrug", "Werbung, Betrug"],
        ["Rechnung", "Werbung", "Einladung", "Mahnung", "Angebot"],
    ],
    ids=["alone", "classes", "imbalanced", "lists", "free text"],
)
def test_auto_never_credits_a_denial(others, tmp_path):
    denials = ["Kein Spam", "Spam değil", "No es spam", "Pas de spam", "Это не spam", "不是Spam"]
    for denial in denials:
        rows = [{"reply": denial, "gold": gold} for gold in ["Spam", *others]]
        (tmp_path / "replies.json").write_text(json.dumps(rows))
        assert burnish.grade(tmp_path / "replies.json").rows[0].score == 0


@pytest.mark.parametrize(
    ("golds", "reply"),
    [
        ("1234", "Three."),
        ("1234", "There are 3 cars."),
        ("1234", "2 + 1 = 3"),
        ("1234", "She had 2 and bought 1, so she has 3 cars."),
        ("1111111111111234", "3 cars"),
    ],
)
def test_small_counts_under_auto(grade_file, golds, reply):
    question = "Ann had 2 cars and bought 1. How many has she?"
    records = [{"q": question, "reply": reply, "gold": gold} for gold in golds * 5]
    graded = grade_file(records, "auto")
    assert {row.gold for row in graded if row.score} == {"3"}


def test_versions_are_different_labels(grade_file):
    records = [{"reply": "It is 3.1.", "gold": gold} for gold in ["3.1", "3.10", "3.2"] * 3]
    assert [row.score for row in grade_file(records, "auto")[:3]] == [1, 0, 0]


def test_closed_forms_are_compared_by_value_from_any_thread():
    def score(n):
        example = Example(inputs={}, answers=(rf"\frac{{\sqrt{{{n}}}}}{{{n}}}",))
        return load_metric("number")(rf"So $\boxed{{\dfrac{{1}}{{\sqrt{{{n}}}}}}}$.", example).score

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(score, range(2, 34))) == {1}


def test_repeating_the_questions_formula_is_no_answer():
    assert read("number", r"\boxed{2^{10}}", "1024", question="What is 2^10?") is None


@pytest.mark.parametrize(
    "formula",
    ["9^{9^{9^{9}}}", r"\sqrt[9^{9^{9}}]{2}", "((9^{999})^{999})^{999}", r"\sqrt{-1}", r"\pi/0"],
)
def test_a_formula_with_no_usable_value_is_no_answer(formula):
    assert read("number", rf"\boxed{{{formula}}}", "9") is None


def test_a_number_in_prose_that_the_rules_cannot_read_is_illegal():
    assert read("number", "Es sind nicht 5.", "5", question="Wie viele sind es?") is None

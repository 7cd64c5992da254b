import json
import random

import pytest

from burnish.data.identifiers import find_identifiers, has_identifier, mask_identifiers, masked
from burnish.state.example import Example

# Keys are joined here so that secret scanners do not take them for real ones.
FILLER = "a1B2c3D4e5F6g7H8i9J0k1L2"
IDENTIFIERS = {
    "EMAIL": ["ann.lee+shop@mail.example.co.uk", "josé@example.com", "o'brien@example.ie"],
    "CARD": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "5555-5555-5555-4444",
        "4111\u00a01111\u00a01111\u00a01111",
        "3782 822463 10005",
        "378282246310005",
    ],
    "ID": ["078-05-1120", "AB 12 34 56 C", "123.456.789-09", "11010519491231002X"],
    "IBAN": ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "be68 5390 0754 7034"],
    "PHONE": [
        "(415) 555-0132",
        "415-555-0132",
        "415.555.0132",
        "415 555 0132",
        "1-800-555-0199",
        "+1 (415) 555-0132",
        "+14155550132",
        "+44 20 7946 0958",
        "020 7946 0958",
        "06 39 98 12 34",
    ],
    "IP": ["192.0.2.17", "2001:db8::8a2e:370:7334"],
    "KEY": [
        "sk-proj-" + FILLER,
        "ghp_" + FILLER,
        "AKIA" + "IOSFODNN7EXAMPLE",
        ".".join(["eyJ" + FILLER, FILLER, FILLER]),
        "\n".join(
            ["-----BEGIN RSA PRIVATE" + " KEY-----", FILLER, "-----END RSA PRIVATE KEY-----"]
        ),
    ],
}
EVERY = [(kind, value) for kind, values in IDENTIFIERS.items() for value in values]


@pytest.mark.parametrize(("kind", "value"), EVERY)
def test_an_identifier_is_found_and_masked_wherever_it_stands(kind, value):
    for frame in ["%s", "Mine is %s.", "Use %s from now on", '{"a": "%s"}', "(%s)", "x,%s,y"]:
        assert has_identifier(frame % value)
        assert find_identifiers(frame % value) == {value}
        assert mask_identifiers(frame % value) == frame % f"[{kind}]"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("My SSN is 078051120.", "My SSN is [ID]."),
        ("Passport no. X1234567 expired", "Passport no. [ID] expired"),
        ("Call me on 4155550132", "Call me on [PHONE]"),
        ('{"phone_number": "555-0132"}', '{"phone_number": "[PHONE]"}'),
        ("card number 1234 5678 9012 3456", "card number [CARD]"),
        ("4111 1111 1111 1111 12/29", "[CARD] 12/29"),
        (f"SHOP_API_KEY={FILLER}", "SHOP_API_KEY=[KEY]"),
        ("192.0.2.17:8080", "[IP]:8080"),
    ],
)
def test_the_words_around_a_value_are_read_and_kept(text, masked):
    assert mask_identifiers(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Order 482913 and order #100234, invoice INV-2024-001234, tracking 1234567890",
        "On 2024-03-15, 03/15/2024, 01-02-2024 10:30 or 05.06.2024 09:15:00 +0100",
        "$1,299.99, €1.234.567,89, 12 345 678 and 1.234.567.890",
        "500-200-1000 = -700, 12+3456789012=3456789024 and <<48/2=24>>",
        "pi is +3.14159265358979, and a ratio is 0.4111111111111111",
        "Sort 200 300 1000 4000 and 2019 2020 2021 2022",
        "Version 1.2.3.4, v10.0.0.1, 1.2.3.4.5 and 999.1.1.1",
        "items[::2], items[1::2], std::vector and a :: b",
        "ISBN 978-0-306-40615-7 at 1700000000000",
        "3 apples @ 2.50, @support and lodash@4.17.21",
        "sk-learn-compatible-estimators and token classification_pipeline",
        "123e4567-e89b-12d3-a456-426614174000 and d41d8cd98f00b204e9800998ecf8427e",
        "Call on 2024-03-15 about my passport 2024-03-15",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_identifiers(text) == text
    assert not has_identifier(text)


def test_no_identifier_is_left_in_a_mixture():
    rng = random.Random(0)
    for _ in range(200):
        values = [value for _, value in rng.sample(EVERY, 4)]
        masked = mask_identifiers(rng.choice([", ", "\n", " or ", "; "]).join(values))

        assert masked.count("[") == 4
        assert not any(character.isdigit() for character in masked)
        assert not has_identifier(masked)


@pytest.mark.parametrize("unit", ["a.", "a@", "1 ", "1-", "f:", "sk-", "eyJ", "token ", "AB12 "])
def test_a_long_repetitive_text_is_read_to_its_end(unit):
    assert mask_identifiers(unit * 20_000 + "\nann@example.com").endswith("\n[EMAIL]")


def test_a_masked_tool_call_is_still_json():
    call = {"name": "charge", "args": {"card": 4111111111111111, "to": "jo@example.com", "n": 2}}
    [shown] = json.loads(masked(Example(inputs={}, answers=(json.dumps([call]),))).answer)
    assert shown["args"] == {"card": "[CARD]", "to": "[EMAIL]", "n": 2}

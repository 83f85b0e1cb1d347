import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skprior._text.rules import TextRules
from skprior._text.sentences import split_sentences
from skprior._text.spans import find_spans
from skprior._text.tokens import split_words


@settings(derandomize=True, deadline=None)
@given(st.text("aZ1 .-'’_İﬁé日\u0301\u00ad\u200d\u200e\ufe0f\n", max_size=20))
def test_each_span_is_its_token_as_written(text):
    rules = TextRules()
    tokens = split_words(text, rules)
    spans = find_spans(text, tokens, rules)
    assert [rules.normalise(text[start:stop]) for start, stop in spans] == tokens


@pytest.mark.parametrize(
    ("options", "text", "written"),
    [
        (
            {"token_pattern": r"#\w+"},
            "Maß ﬁn: #ΟΔΟΣ, #Cafe\u0301!",
            ["#ΟΔΟΣ", "#Cafe\u0301"],
        ),
        ({"tokenizer": list}, "我爱你。", ["我", "爱", "你", "。"]),
        (
            {"tokenizer": lambda text: ["he", "run", "n"]},
            "The he running n",
            ["he", "running", "n"],
        ),
        (
            {"tokenizer": lambda text: text.replace("Mice", "mouse").split()},
            "Mice ran.",
            ["Mice", "ran."],
        ),
    ],
)
def test_other_tokenisers(options, text, written):
    rules = TextRules(**options)
    spans = find_spans(text, split_words(text, rules), rules)
    assert [text[start:stop] for start, stop in spans] == written


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Mr. J. Smith left the U.S. Senate.",
            "“Why?” he asked.",
            "So did we.",
            "Pay 3.5%!",
        ],
        ["it was good .", "the end"],
        ["A heading\n\n", "a line that is\nwrapped."],
        ["他说：「好。」", "यह अच्छा है।", "Fin"],
        [],
    ],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == [each.strip() for each in sentences]

import contextlib
import gzip
import itertools
import json
import random
import sys
import warnings

import pytest

from skprior import PriorBernoulliEmbedding
from skprior.anchors import read_anchors

pytestmark = pytest.mark.filterwarnings("error")

POLES = {
    "positive": ["naïve", "prosper*", "no"],
    "negative": ["civil war", "z??", "null"],
}
GOOD_BAD = {"positive": ["good"], "negative": ["bad"]}
WORDS = POLES["positive"] + POLES["negative"]
LABELS = ["positive"] * 3 + ["negative"] * 3
SCORES = ["2.5", "1", "0.25", "-3", "-1.5", "-2"]
TABLES = {
    "scores": (["Word", "Score"], list(zip(WORDS, SCORES, strict=True))),
    "foreign scores": (["Vokabel", "Wert"], list(zip(WORDS, SCORES, strict=True))),
    "poles": (["term", "polarity"], list(zip(WORDS, LABELS, strict=True))),
    "poles first": (["Seite", "Vokabel"], list(zip(LABELS, WORDS, strict=True))),
    "pairs": (["positive", "negative"], list(zip(*POLES.values(), strict=True))),
    "antonyms": (["word", "antonym"], list(zip(*POLES.values(), strict=True))),
}
DOCUMENTS = {
    "tone.json": '{"positive": ["naïve", "prosper*", "no"],\n'
    '"negative": ["civil war", "z??", "null"], "version": 2}',
    "named.json": '{"tone": {"NEG": ["civil war", "z??", "null"],\n'
    '"POS": ["naïve", "prosper*", "no"]}}',
    "scores.json": '{"tone": {"naïve": 2, "prosper*": 1.5, "no": 1e0,\n'
    '"civil war": -3, "z??": -1, "null": "-2"}}',
    "pairs.json": '{"tone": [["naïve", "civil war"],\n'
    '["prosper*", "z??"], ["no", "null"]]}',
    "tone.yml": "# a note\npositive:\n  - naïve\n  - prosper*\n  - no\n"
    "negative:\n  - civil war\n  - z??\n  - null\n",
    "nested.yaml": "tone:\n  positive:\n    - naïve\n    - wealth:\n      - prosper*\n"
    "      - no\n  negative:\n    conflict: [civil war, 'z??']\n    other: null\n",
    "tone.dic": "%\n01\tposemo (Positive Emotions)\n  02\tnegemo\n%\nnaïve\t01\n"
    "prosper*\t1\t\n\nno 1\ncivil war\t2\nz??,2\nnull;2\n",
    "tone.txt": "naïve\t1.9\t0.5\t[1, 2]\nprosper*\t1\t0.4\t[1, 1]\nno\t2\t0\t[2, 2]\n"
    "civil war\t-2\t1\t[-1, -3]\nz??\t-1\t0\t[-1, -1]\nnull\t-1\t0\t[-1, -1]\n",
}
ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
]


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, file="tone.csv", **options):
        path = tmp_path / file
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_anchors(path, **options)

    return write_and_read


def render(header, rows, separator, *, above=(), quote="", comma=False, newline="\n"):
    lines = [
        separator.join(
            quote + (c.replace(".", ",") if comma else c) + quote for c in row
        )
        for row in ([header] if header else []) + rows
    ]
    return newline.join(
        [*above, *lines[:2], "", "# a, note", *lines[2:], separator, ""]
    )


@pytest.mark.parametrize("layout", TABLES)
def test_tables_however_they_were_saved(read, layout):
    names, rows = TABLES[layout]
    chance = random.Random(0)
    for separator, header, above, quote, comma in itertools.product(
        [",", ";", "\t", "|", ", "],
        [names, None],
        [[], ["My word list"], ["Lexicon", ""], ["# source: a; b", "// 2024"]],
        ["", '"'],
        [False, True],
    ):
        if comma and "," in separator and not quote:
            continue
        newline = chance.choice(["\n", "\r\n", "\r"])
        text = render(
            header,
            rows,
            separator,
            above=above,
            quote=quote,
            comma=comma,
            newline=newline,
        )
        assert read(text.encode(chance.choice(ENCODINGS))) == {"tone": POLES}, text


@pytest.mark.parametrize("file", DOCUMENTS)
def test_documents_however_they_were_saved(read, file):
    for encoding, newline in itertools.product(ENCODINGS, ["\n", "\r\n", "\r"]):
        content = DOCUMENTS[file].replace("\n", newline).encode(encoding)
        assert read(content, file) == {"tone": POLES}


@pytest.mark.parametrize("file", DOCUMENTS)
def test_format_is_recognised_without_its_suffix(read, file):
    assert read(DOCUMENTS[file], "tone.txt") == {"tone": POLES}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("sep=;\ngood;1,5\nbad;−2\n", {}),
        ("```csv\ngood,1\nbad,-1\n```\n", {}),
        ("good 1\nbad -1\n", {}),
        ("good,\t1\nbad,\t-1\n", {}),
        ("good,+\nbad,-\n", {}),
        ("#word,score\ngood,1\nbad,-1\n", {}),
        ("Ratings, second edition\n\nword,score\ngood,1\nbad,-1\n", {}),
        ('"","w","v"\n"1","good",1\n"2","bad",-1\n', {}),
        ('score,n,word,note\n1,9,good,"two\nlines"\n-1,8,bad,\n', {}),
        ("negative,positive,remarks\nbad,good,checked\n", {}),
        ("Word,Negative,Positive\ngood,0,2009\nbad,2009,0\nold,-2020,0\n", {}),
        (
            "good\tpositive\t1\ngood\tnegative\t0\nbad\tpositive\t0\nbad\tnegative\t1",
            {},
        ),
        ("word,pole,score\ngood,pos,3\nok,pos,1\nbad,neg,-3\n", {"threshold": 2}),
        ("good,8.1\nok,5.5\nbad,2\n", {"midpoint": 5, "max_words": 1}),
        ("word,v,a\ngood,-1,1\nbad,1,-1\n", {"columns": {"score": "A"}}),
        ("1,bad,good\n", {"columns": {"positive": 2, "negative": 1}}),
        ("up,down\ngood,bad\n", {"header": True}),
        ("down,up\nbad,good\n", {"positive": "up", "negative": "down"}),
        ("bad,down\ngood,up\n", {"positive": "up", "negative": "down"}),
        ("good,pos\nodd,pos\nodd,neg\nbad,neg\n", {"conflicts": "drop"}),
        ('[{"word": "good", "score": 1}, {"score": -1, "word": "bad"}]', {}),
        ('{"good": "positive", "bad": "negative"}', {}),
        ('[["good", 1], ["bad", -1]]', {}),
        ('{"word": "good", "score": 1}\n{"word": "bad", "score": -1}\n', {}),
        ('{"word": ["good", "bad"], "score": [1, -1]}', {}),
        ('{"pole": ["neg", "pos"], "term": ["bad", "good"]}', {}),
        ('{"Vokabel": ["good", "bad"], "Wert": [0.5, -1]}', {}),
        ('{"word": ["good", "bad"], "positive": [1, 0], "negative": [0, 1]}', {}),
        (
            '{"w": ["good", "bad"], "a": [-1, 1], "b": [1, -1]}',
            {"columns": {"score": 2}},
        ),
        ("good:adj:1\nbad:adj:-1\n", {"delimiter": ":", "columns": {"score": 2}}),
        ("good adj 1\nbad adj -1\n", {"delimiter": " ", "columns": {"score": 2}}),
        ("good (kind),1\ngood (of use),2\nbad,-1\n", {}),
        ("positive,negative\ngood (adj.),bad\n", {}),
    ],
)
def test_other_layouts(read, content, options):
    assert read(content, **options) == {"tone": GOOD_BAD}


def test_odd_words_stay_as_written(read):
    words = ["#happy", "=1+1", "$x$", '":)', "a,b", "NA", "1984", "word"]
    content = "".join(f"{word}\t1\n" for word in words) + "bad\t-1\n"
    assert read(content)["tone"]["positive"] == words


def test_a_pair_that_looks_like_a_header_is_kept(read):
    poles = read("good,bad\npositive,negative\nup,down\n")["tone"]
    assert poles["positive"] == ["good", "positive", "up"]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.csv", "dimension,word,pole\nb,good,pos\nb,bad,neg\nc,bad,neg\nc,good,pos"),
        (
            "a.csv",
            "Pole;Term;Axis\n+;good;b\n-;bad;b\n-;bad;c\n+;good;c",
        ),
        ("a.csv", "word,score,dimension\ngood,1,b\nbad,-1,b\ngood,2,c\nbad,-2,c"),
        ("a.yml", "b: &x {positive: good, negative: bad}\nc: *x\n"),
        ("a.dic", "%\n1 b.virtue\n2 b.vice\n3 cVirtue\n4 cVice\n%\ngood 1 3\nbad 2 4"),
    ],
)
def test_several_dimensions_keep_their_order(read, file, content):
    assert list(read(content, file).items()) == [("b", GOOD_BAD), ("c", GOOD_BAD)]
    with pytest.raises(ValueError, match="several dimensions"):
        read(content, file, name="one")


def test_dimensions_in_a_table_without_header(read):
    assert read("b,good,pos\nb,bad,neg\nc,he,neg\nc,she,pos\n") == {
        "b": GOOD_BAD,
        "c": {"positive": ["she"], "negative": ["he"]},
    }


def test_categories_are_chosen_by_name(read):
    content = (
        "economy:\n  left: [tax, union]\n  right:\n    trade: [market]\nlaw: [order]\n"
    )
    assert read(content, "a.yml", positive="Right", negative="economy.left") == {
        "economy": {"positive": ["market"], "negative": ["tax", "union"]}
    }
    assert read(
        content, "a.yml", name="b", positive=["trade", "law"], negative="left"
    ) == {"b": {"positive": ["market", "order"], "negative": ["tax", "union"]}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,gender\ngood,f\nbad,m\n", "Took 'f' as the positive pole"),
        ('{"up": ["good"], "down": ["bad"]}', "Took 'up' as the positive pole"),
        ("odd,n/a\ngood,1\nbad,-1\n", "no score: 'odd'"),
        ("odd,\ngood,1\nbad,-1\n", "line 1 as a title: 'odd'"),
        ("Details,Values\nword,score\ngood,1\nbad,-1\n", "line 1 as a title"),
        ("good,1\nbad,-1\nfine (levy),-1\nfine (well),1\n", "both sides: 'fine'"),
        ("good,3\nbad,-1\nTotal,2\n", "row of totals"),
        ("%\n1 posemo\n2 negemo\n3 work\n%\ngood 1\nbad 2\njob 3", "categories 'work'"),
        (
            "%\n1 posemo\n2 negemo\n%\ngood\t1\nbad\t2\nkind\t<of>2/1",
            "neighbours: 'kind'",
        ),
    ],
)
def test_what_is_left_out_or_assumed_is_reported(read, content, message):
    with pytest.warns(UserWarning, match=message) as caught:
        assert read(content, name="tone") == {"tone": GOOD_BAD}
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.csv", " \n", "empty"),
        ("a.csv", "word,score\n", "no rows"),
        ("a.csv", "good\nbad\nnew york\n", "two or more columns"),
        ("a.csv", "good,1,5\nbad,-2,5\n", "columns="),
        ("a.csv", "word,score\ngood,1,5\nbad,-2\n", "line 2 has more cells"),
        ("a.csv", "good;1,234\nbad;-0.5\n", "one decimal mark"),
        ("a.csv", "good,about 3\nok,1\nbad,-1\n", "line 1: the score 'about 3'"),
        ("a.csv", "word,score\ngood,1\nbad,(2)\n", r"line 3: the score '\(2\)'"),
        ("a.csv", "good,8\nbad,2\n", "midpoint"),
        ("a.csv", "good,1\nbad,0\n", "midpoint"),
        ("a.csv", "word,value,mean\ngood,1,1\nbad,-1,-1\n", "'value', 'mean'"),
        (
            "a.csv",
            "good,postive\nok,positive\nbad,negative\n",
            "'postive' is not a pole",
        ),
        ("a.csv", "good,positive\nok,positive\n", "no negative words"),
        ("a.csv", "he,m\nhim,m\nshe,f\n", "poles or antonyms"),
        ("a.csv", "good,bad\nup\nrich,poor\n", "line 2 has no antonym"),
        ("a.csv", 'good,1\n"bad,-1\nill,-2\n', "line 2 has a double quote"),
        ("a.csv", "good,pos\ngood,neg\nbad,neg\n", "'good'.*conflicts='drop'"),
        ("a.xlsx", b"PK\x03\x04...", "workbook.*export it as text"),
        ("a.json", '{"positive": ["a"], "positive": ["b"]}', "appears twice"),
        ("a.json", '{"positive": ["a"],\n"negative": ["b"}', "line 2"),
        ("a.json", '{"positive": "a, b", "negative": ["c"]}', "make it a list"),
        ("a.json", '{"pos": ["a"], "neg": ["b"], "nuetral": ["c"]}', "write 'neutral'"),
        ("a.json", '{"pos": ["a", null], "neg": ["b"]}', "entry 2"),
        ("a.json", '{"pos": ["x"], "b": ["y"], "c": ["z"]}', "'b', 'c'.*positive="),
        ("a.json", '{"game": "sport", "bank": "trade"}', "Give each category a list"),
        ("a.csv", "a,b,c\nd,e,f\ng,h,i\n", "header=True"),
        ("a.csv", "pos,neg\ngood,bad\n#NAME?,\n", "line 3 holds an error"),
        ("a.json", '["good", "bad"]', "no words under a pole"),
        pytest.param("a.json", "[" * 5000, "nested too deeply", id="deep"),
        ("a.yml", "positive:\n- *ing\n", "quotation marks"),
        ("a.yml", "positive:\n- a\n  - b\nnegative: [c]", "line 2 runs on"),
        ("a.yml", "a: &a [*a]", "aliases|too deeply"),
        ("a.txt", "good:1\nbad:-1\n", "delimiter="),
        ("a.json", '{"word": ["a", "b"], "score": [1]}', "differ in length"),
        ("a.dic", "good\t1\n", "between two '%' lines"),
        ("a.dic", "%\n1\tpos\n2\tneg\n%\ngood\t3\n", "line 5"),
    ],
)
def test_a_doubtful_file_gets_a_message(read, file, content, message):
    with pytest.raises(ValueError, match=f"{file}: .*({message})"):
        read(content, file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "pos"}, "both positive= and negative="),
        ({"positive": "pos", "negative": "nay"}, "categories"),
        ({"threshold": 1}, "no scored words"),
        ({"columns": {"words": 0}}, "columns must"),
        ({"columns": {"word": 0, "pole": 5}}, "not exactly one"),
        ({"columns": {"word": 0}}, "does not describe"),
        ({"conflicts": "keep"}, "conflicts must"),
        ({"header": "yes"}, "header must"),
        ({"encoding": "klingon"}, "not a text encoding"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(ValueError, match=message):
        read("word,pole\ngood,pos\nbad,neg\n", **options)


def test_encoding_can_be_given(read):
    anchors = read("хорошо,плохо\n".encode("cp1251"), encoding="cp1251")
    assert anchors == {"tone": {"positive": ["хорошо"], "negative": ["плохо"]}}


def test_a_wrong_encoding_names_only_options_that_exist(read):
    with pytest.raises(ValueError, match=r"line 1.*encoding='cp1252'[\w ]*\.$"):
        read("хорошо,плохо\n".encode("cp1251"), encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "généreux fidèle honnête agréable détesté fâché déçu gâté"),
        (
            "cp1251",
            "прекрасный честный приятный хороший плохой страшный противный жадный",
        ),
    ],
)
def test_a_file_that_is_not_unicode_gets_one_warning(read, encoding, words):
    good, bad = words.split()[:4], words.split()[4:]
    content = "".join(f"{a},{b}\n" for a, b in zip(good, bad, strict=True))
    with pytest.warns(UserWarning, match=f"encoding='{encoding}'") as caught:
        anchors = read(content.encode(encoding))
    assert len(caught) == 1
    assert anchors == {"tone": {"positive": good, "negative": bad}}


@pytest.mark.parametrize("file", DOCUMENTS)
def test_a_compressed_file_reads_like_a_plain_one(read, file):
    content = DOCUMENTS[file]
    assert read(gzip.compress(content.encode()), f"{file}.gz") == read(content, file)


def test_yaml_is_optional(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)
    with pytest.raises(ImportError, match="pip install pyyaml"):
        read(DOCUMENTS["tone.yml"], "tone.yml")


def damage(content, chance):
    pieces = [bytes([byte]) for byte in b"\"',;\t\n\r %#*&:-[]{}01\0\xff\xc3"]
    pieces += [b"positive", b"word", b"1e999", b"null", b"[[]]", b"{}", b"\\ud800"]
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 0, 1, 3, 20])
        source = chance.randrange(len(content) + 1)
        patch = chance.choice(
            [b"", chance.choice(pieces), content[source : source + 15]]
        )
        content = content[:start] + patch + content[end:]
    return content


@pytest.mark.parametrize("file", [*DOCUMENTS, *TABLES])
def test_damaged_files_give_valid_anchors_or_a_value_error(read, file):
    chance = random.Random(file)
    sample = (DOCUMENTS.get(file) or render(*TABLES[file], ",")).encode()
    choices = [{}] * 4 + [{"header": True}, {"columns": {"word": 0, "score": 1}}]
    choices += [{"positive": "positive", "negative": "negative"}]
    results = []
    for _ in range(200):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
            results += read(
                damage(sample, chance), file, **chance.choice(choices)
            ).values()
    assert results
    for poles in results:
        sides = (
            [poles] if type(poles) is list else [poles["positive"], poles["negative"]]
        )
        assert all(sides)
        words = list(itertools.chain(*sides))
        assert len(set(words)) == len(words)
        assert all(word and word == " ".join(word.split()) for word in words)


@pytest.mark.parametrize("flags", [("0", "1"), ("FALSE", "TRUE")])
@pytest.mark.parametrize("header", ["", "word,emotion,association\n"])
def test_flags_hold_under_any_name_and_conflicts_name_their_option(read, header, flags):
    held = {"good": "positive joy", "bad": "negative", "mixed": "positive negative"}
    content = header + "".join(
        f"{word},{category},{flags[category in held[word]]}\n"
        for word in held
        for category in ["joy", "negative", "positive"]
    )
    columns = None if header or "0" in flags else {"word": 0, "pole": 1}
    options = {"positive": "positive", "negative": "negative", "columns": columns}
    with pytest.raises(ValueError, match=r": 'mixed' on both.*conflicts='drop'"):
        read(content, **options)
    assert read(content, conflicts="drop", **options) == {"tone": GOOD_BAD}


@pytest.mark.parametrize(
    "content",
    [
        "negative\tawful, cold\npositive\tsuperb, warm\n",
        'pole,words\nnegative,"awful, cold"\npositive,"superb, warm"\n',
        "Negative - awful, cold\nPositive - superb, warm\n",
        "tone - negative: awful, cold\ntone - positive: superb, warm\n",
        "negative = ['awful', 'cold']\npositive = ['superb', 'warm']\n",
        'negative <- c("awful", "cold")\npositive <- c("superb", "warm")\n',
        "Negative:\n* awful\n* cold\nPositive:\n1. superb\n2. warm\n",
        "| negative | positive |\n|---|:--|\n| awful | superb |\n| cold | warm |\n",
        "0,1\nsuperb,2\nwarm,1\nawful,-2\ncold,-1\n",
        '{"word": {"0": "superb", "1": "warm", "2": "awful", "3": "cold"},'
        '"score": {"0": 2, "1": 1, "2": -2, "3": -1}}',
        "pole,words\npos,\"['superb', 'warm']\"\nneg,['awful' 'cold']\n",
        '[{"pole": "pos", "words": ["superb", "warm"]},'
        '{"pole": "neg", "words": ["awful", "cold"]}]',
        '{"columns": ["word", "score"],'
        '"data": [["superb", 2], ["warm", 1], ["awful", -2], ["cold", -1]]}',
    ],
)
def test_lists_as_people_and_pandas_write_them(read, content):
    poles = {"positive": ["superb", "warm"], "negative": ["awful", "cold"]}
    assert read(content) == {"tone": poles}


@pytest.mark.parametrize(
    "first", ["-1,+1", "low end,high end", "negatief,positief", "unkind,kind"]
)
def test_a_first_pair_that_may_name_the_poles_is_doubted(read, first):
    content = f"{first}\nbad,good\n"
    with pytest.raises(ValueError, match="If it is a header, pass"):
        read(content)
    negative, positive = first.split(",")
    assert read(content, positive=positive, negative=negative) == {"tone": GOOD_BAD}


@pytest.mark.parametrize(
    "header", ["Words,AROU,,VAL,\n,M,SD,SD,M", "Words,AROU,AROU,VAL,VAL\n,M,SD,SD,mean"]
)
def test_a_scale_above_a_second_header_stands_for_its_mean(read, header):
    content = f"{header}\ngood,2,1,1,8\nbad,7,1,6,2\n"
    assert read(content, columns={"score": "val"}, midpoint=5) == {"tone": GOOD_BAD}
    for column in "VAL SD", "AROU":
        poles = read(content, columns={"score": column}, midpoint=5)["tone"]
        assert poles["positive"] == ["bad"]
    with pytest.raises(ValueError, match="'VAL SD'"):
        read(content, midpoint=5)


@pytest.mark.parametrize("name", [None, "score", "emotion-intensity-score"])
def test_intensities_take_the_sign_of_their_category(read, name):
    content = f"word,emotion,{name}\n" if name else ""
    content += "elated,joy,0.8\ncosy,joy,0.2\ncosy,grief,0\ndull,grief,0.4\nmad,ire,1\n"
    chosen = {"positive": "joy", "negative": "grief"}
    grades = {"elated": 1, "cosy": 0.25, "dull": -0.5}
    assert read(content, graded=True, **chosen) == {"tone": {"scores": grades}}
    poles = {"positive": ["elated"], "negative": ["dull"]}
    assert read(content, threshold=0.3, **chosen) == {"tone": poles}


def test_strengths_beside_poles_are_signed_but_ratings_are_not(read):
    content = "word,pole,score\ngood,pos,8\nbad,neg,2\n"
    assert read(content, graded=True)["tone"]["scores"] == {"good": 1, "bad": -0.25}
    grades = read(content, graded=True, midpoint=5)["tone"]["scores"]
    assert grades == {"good": 1, "bad": -1}
    with pytest.raises(ValueError, match="no scored words"):
        read(content.replace("score", "id"), graded=True)


CODEBOOK = {"sport": ["game", "win"], "trade": ["bank", "win"], "war": ["gun", "army"]}
LISTED = [(word, name) for name, words in CODEBOOK.items() for word in words]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (json.dumps(CODEBOOK), {}),
        (json.dumps({"title": "Topics", "topics": CODEBOOK}), {}),
        ("word,category\n" + "".join(f"{w},{name}\n" for w, name in LISTED), {}),
        ("topic;term\n" + "".join(f"{name};{w}\n" for w, name in LISTED), {}),
        ("topic,keyword\n" + "".join(f"{name},{w}\n" for w, name in LISTED), {}),
        ('class,keywords\nsport,"game, win"\ntrade,"bank, win"\nwar,"gun, army"', {}),
        (json.dumps([{"label": k, "keywords": v} for k, v in CODEBOOK.items()]), {}),
        ("sport: game, win\ntrade: bank, win\nwar: gun, army\n", {}),
        ("[sport]\ngame\nwin\n[trade]\nbank\nwin\n[war]\ngun\narmy\n", {}),
        (
            "sport:\n- game\n- win\ntrade:\n- bank\n- win\n"
            "war:\n  arms:\n  - gun\n  men:\n  - army\n",
            {},
        ),
        ("%\n1 sport\n2 trade\n3 war\n%\ngame 1\nbank 2\nwin 1 2\ngun 3\narmy 3", {}),
        ("word,sport,trade,war\ngame,1,,\nbank,,1,\nwin,1,1,\ngun,,,1\narmy,,,1", {}),
        ("sport,trade,war\ngame,bank,gun\nwin,win,army\n", {"header": True}),
    ],
)
def test_categories_that_are_no_poles_give_a_codebook(read, content, options):
    assert read(content, "a.txt", **options) == CODEBOOK
    assert read(content, "a.txt", positive="war", negative="sport", name="b") == {
        "b": {"positive": CODEBOOK["war"], "negative": CODEBOOK["sport"]}
    }


def test_two_columns_of_unequal_length_are_no_pairs(read):
    content = "crime,sport\ndrug,game\n,coach\n"
    with pytest.raises(ValueError, match="header=True"):
        read(content)
    assert read(content, header=True) == {"crime": ["drug"], "sport": ["game", "coach"]}


def test_vice_without_virtue_is_a_class(read):
    codebook = {"theft": ["rob"], "vice": ["drug"], "fraud": ["scam"]}
    assert read(json.dumps(codebook)) == codebook


def test_a_codebook_in_a_file_for_each_class_is_fitted(tmp_path):
    for name in "sport", "war":
        (tmp_path / f"{name}.txt").write_text("\n".join(CODEBOOK[name]))
    anchors = read_anchors(sorted(tmp_path.iterdir()))
    assert anchors == {"sport": CODEBOOK["sport"], "war": CODEBOOK["war"]}
    model = PriorBernoulliEmbedding(4, anchors=anchors, max_iter=1, random_state=0)
    game, gun = model.fit(["game win", "gun army"] * 10).word_scores(["game", "gun"])
    assert game < gun

"""Small samples in the layouts of published lexicons, and of people's own lists."""

import pandas as pd
import pytest

from skprior.anchors import read_anchors

pytestmark = pytest.mark.filterwarnings("error")

TONE = {"positive": ["sunny", "cosy"], "negative": ["grim"]}
HELD = {"sunny": "positive", "cosy": "positive", "grim": "negative", "positive": "joy"}
NRC = "".join(
    f"{word}\t{label}\t{int(label == held)}\n"
    for word, held in (HELD | {"negative": ""}).items()
    for label in ["negative", "positive"]
)
SAMPLES = {
    "nrc.txt": NRC,
    "preamble.txt": "A lexicon\nWrite to us:\n- about faults, and uses\n\n" + NRC,
    "wide.csv": "English,Positive,Negative,Joy\nsunny,1,0,1\ncosy,1,0,0\ngrim,0,1,0\n",
    "finance.csv": "Word,Seq_num,Negative,Positive,Source\nsunny,1,0,2009,a\n"
    "cosy,2,0,2011,a\ngrim,3,2009,0,a\nold,4,-2020,0,a\n",
    "mpqa.tff": "".join(
        f"type=weaksubj len=1 word1={word} pos1=adj stemmed1=n priorpolarity={pole}\n"
        for word, pole in list(HELD.items())[:3]
    ),
    "synsets.txt": "# POS\tID\tPosScore\tNegScore\tSynsetTerms\tGloss\n"
    'a\t01\t0.5\t0\tsunny#1 cosy#1\t"bright"; warm\na\t02\t0\t0.75\tgrim#1 cosy#2\tx\n'
    "n\t03\t0\t0\ttable#1\tfurniture\n\t\t\t\t#\t\n",
    "tags.txt": "sunny|ADJX\t0.5\tcosy\ngrim|NN\t-0.5\n",
    "tags.csv": "word,score\nsunny|ADJX,0.5\ncosy|NN,1\ngrim|NN,-0.5\n",
    "liwc.dic": "%\n1\tmood\n\t2\tposemo\n\t\t3\tease\n\t4\tnegemo\n%\n"
    "sunny\t2\ncosy\t3\ngrim\t1\t4\n",
    "lexicoder.lc3": "+negative#AA0000\ngrim\n+positive#00AA00\nsunny\ncosy\n",
    "wordstat.cat": "NEG\n\tgrim (1)\nPOS\n\tsunny (1)\n\tEASE\n\t\tcosy (1)\n",
    "labels.txt": "negative: grim\nPositive words: sunny, cosy\n",
    "sections.txt": "[negative]\ngrim ; a note\n\n[positive]\nsunny\ncosy\n",
    "headings.txt": "Negative\ngrim\nPositive\nsunny\ncosy\n",
    "notes.csv": ";;;;\n; A note, with a comma\nsunny,1\ncosy,2\ngrim,-1\n",
    "seeds.csv": "Negative seeds,Positive seeds\ngrim,sunny\n,cosy\n",
    "plural.csv": "negatives;positives\ngrim;sunny\n;cosy\n",
    "comment.csv": "# negative,positive\ngrim,sunny\n,cosy\n",
    "flags.csv": "sunny,pos,1.0\ncosy,pos,1.0\ncosy,neg,0.0\ngrim,neg,1.0\n",
    "labelled.csv": "grim,negative tone\nsunny,positive tone\ncosy,positive tone\n",
    "pairs.json": '[["sunny", "grim"], ["cosy", "grim"], ["sunny", "grim"]]',
    "rows.json": '[["sunny", 1], ["cosy", 2], ["grim", -1]]',
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", SAMPLES)
def test_each_layout_gives_its_poles(write, name):
    assert read_anchors(write(name, SAMPLES[name])) == {name.split(".")[0]: TONE}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Entry,Source,Positiv,Negativ,Virtue,Vice\nsunny#1,H4,Positiv,,,\n"
            "cosy,H4,Positiv,,Virtue,\ngrim,H4,,Negativ,,\nthrifty,H4,,,Virtue,\n"
            "fine#1,H4,Positiv,,,\nfine#2,H4,,Negativ,,\n",
            "'Virtue'.*senses differ: 'fine'",
        ),
        ("Negative tone,Positive tone\ngrim,sunny\n,cosy\n", "header=False"),
        ("vice,virtue\ngrim,sunny\n,cosy\n", "header=False"),
        ("DicTerm,Dry,Wet\nsunny,X,\ncosy,X,\ngrim,,X\n", "'Dry' as the positive"),
        ("POS\n\tsunny (1)\n\tcosy (1)\nNEG\n\tgrim (1)\n\t@A [B NEAR C] (1)", "rules"),
        ("Our list, as of today\n\nsunny,1\ncosy,1\ngrim,-1\n", "line 1 as a title"),
    ],
)
def test_a_second_reading_or_a_loss_is_reported(write, content, message):
    with pytest.warns(UserWarning, match=message):
        assert read_anchors(write("tone.txt", content), "tone") == {"tone": TONE}


@pytest.mark.parametrize("first", ["Cold,Warm", "cold words,warm words", "low,high"])
def test_a_first_pair_that_could_be_a_header_needs_a_choice(write, first):
    path, (cold, warm) = write("a.csv", f"{first}\ngrim,sunny\n"), first.split(",")
    with pytest.raises(ValueError, match="positive= and negative="):
        read_anchors(path)
    assert read_anchors(path, header=False)["a"]["positive"] == [cold, "grim"]
    assert read_anchors(path, positive=warm, negative=cold)["a"]["positive"] == [
        "sunny"
    ]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (";;;;\n; Notes, in a block\n;\n\nsunny\ncosy\n", "; More\ngrim\n"),
        ("sunny\t0.1\ncosy\t0.9\n", "grim\t-0.5\n"),
    ],
)
def test_a_file_a_pole_is_joined(write, good, bad):
    paths = [write("negative-words.txt", bad), write("positive-words.txt", good)]
    assert read_anchors(paths, "tone") == {"tone": TONE}
    for path in paths:
        with pytest.raises(ValueError, match="join the two files"):
            read_anchors(path)


def test_ratings_keep_their_magnitudes(write):
    content = ",Word,V.Mean.Sum,V.SD.Sum,A.Mean.Sum\n1,joy,9,1,3\n2,grief,3,1,7\n"
    path = write("norms.csv", content)
    valence = read_anchors(path, midpoint=5, graded=True)
    assert valence == {"norms": {"scores": {"joy": 1.0, "grief": -0.5}}}
    arousal = read_anchors(path, midpoint=5, columns={"score": "A.Mean.Sum"})
    assert arousal == {"norms": {"positive": ["grief"], "negative": ["joy"]}}


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_workbooks_and_parquet(tmp_path, suffix):
    pytest.importorskip("python_calamine" if suffix == "xlsx" else "pyarrow")
    frame = pd.DataFrame({"word": ["sunny", "cosy", "grim"], "score": [1, 0.5, -2]})
    path = tmp_path / f"tone.{suffix}"
    frame.to_excel(path) if suffix == "xlsx" else frame.to_parquet(path)
    assert read_anchors(path) == {"tone": TONE}


def test_signed_scores_in_a_file_for_each_pole(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    paths[0].write_text("word,polarity,score\ngood,positive,2\nnice,positive,1\n")
    paths[1].write_text("word,polarity,score\nbad,negative,-2\npoor,negative,-1\n")
    scores = read_anchors(paths, graded=True)["dimension"]["scores"]
    assert scores == {"good": 1, "nice": 0.5, "bad": -1, "poor": -0.5}


def test_one_scale_beside_poles_is_not_read_as_intensities_in_silence(tmp_path):
    rows = "word,label,score\ngood,pos,9\nnice,pos,6\nawful,neg,1\npoor,neg,4\n"
    (path := tmp_path / "a.csv").write_text(rows)
    with pytest.raises(ValueError, match=r"intensity.*midpoint"):
        read_anchors(path, max_words=1)
    poles = read_anchors(path, max_words=1, midpoint=5)["a"]
    assert poles == {"positive": ["good"], "negative": ["awful"]}


def test_a_chosen_category_of_numerals_is_no_column_of_scores(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('{"lucky": ["7", "777"], "cursed": ["hex", "jinx"]}')
    poles = read_anchors(path, positive="lucky", negative="cursed")["a"]
    assert poles == {"positive": ["7", "777"], "negative": ["hex", "jinx"]}

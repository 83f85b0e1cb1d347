import pytest

from skprior import PriorBernoulliEmbedding
from skprior.anchors import read_anchors

TEXTS = [
    "the New York economy and economic growth thrive, don't they",
    "the zoo of civil war and hopeless ruin",
    "new hope for a civil york",
] * 30
FILES = {
    "tone.csv": "Word;Score\r\nEconom*;2\r\nNew  York;1,5\r\nhope*;1\r\nDon’t;1\r\n"
    ":*;2\r\nz??;-1\r\ncivil war;-3\r\nhopeless;-2\r\n",
    "tone.dic": "%\n1\tposemo\n2\tnegemo\n%\neconom*\t1\nnew york\t1\nhope*\t1\n"
    "don't\t1\n:*\t1\nz??\t2\ncivil war\t2\nhopeless\t2\n",
    "tone.yml": "positive: [econom*, new york, hope*, don't, ':*']\n"
    "negative:\n- z??\n- civil war\n- hopeless\n",
}


@pytest.mark.parametrize("file", FILES)
def test_wildcards_and_phrases_from_a_file_reach_their_poles(tmp_path, file):
    (tmp_path / file).write_bytes(FILES[file].encode("utf-16"))
    model = PriorBernoulliEmbedding(
        4, anchors=read_anchors(tmp_path / file), max_iter=3
    )
    with pytest.warns(UserWarning, match=r"':\*'"):
        model.fit(TEXTS)
    positive = ["economy", "economic", "new york", "hope", "don't"]
    negative = ["zoo", "civil war", "hopeless"]
    report = model.anchor_report_
    assert sorted(report["word"][report["used"]]) == sorted(positive + negative)
    assert model.word_scores(positive, "tone") == pytest.approx(1, abs=0.01)
    assert model.word_scores(negative, "tone") == pytest.approx(-1, abs=0.01)

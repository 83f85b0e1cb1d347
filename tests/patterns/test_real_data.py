import csv

import numpy as np
import pytest

from skprior import TPDMiner

PUBLISHED = {
    "order_range": (2, 5),
    "theta0": 1,
    "alpha": 0.02,
    "min_support": 5,
    "pair_sign": "both",
    "min_count": 1,
    "max_patterns": None,
    "max_candidates": None,
}


@pytest.mark.parametrize(("method", "n_patterns"), [("tpd", 446), ("pairwise", 3868)])
def test_matches_the_authors_program(load_data, data_folder, method, n_patterns):
    with open(data_folder / "ap88_expected.tsv", encoding="utf-8") as file:
        expected = {
            tuple(sorted(row["pattern"].split())): (row["theta"], row["statistic"])
            for row in csv.DictReader(file, delimiter="\t")
            if row["accepted"] == "1" or method == "pairwise"
        }
    documents = [record["tokens"] for record in load_data("ap88_terms")]
    miner = TPDMiner(method=method, **PUBLISHED).fit(documents)
    assert len(miner.patterns_) == n_patterns
    assert set(miner.patterns_) == set(expected)
    values = np.array([expected[pattern] for pattern in miner.patterns_], dtype=float)
    np.testing.assert_allclose(miner.theta_, values[:, 0], rtol=0, atol=1e-6)
    np.testing.assert_allclose(miner.statistic_, values[:, 1], rtol=0, atol=1e-6)


def test_newsgroups_give_topics_by_default(load_data):
    with pytest.warns(UserWarning, match="skip_boilerplate"):
        miner = TPDMiner().fit(record["text"] for record in load_data("newsgroups"))
    strongest = {word for pattern in miner.patterns_[:100] for word in pattern}
    assert {"encryption", "jesus", "israel", "hockey", "gun", "windows"} <= strongest
    headers = {"nntp", "posting", "host", "article", "writes", "newsreader", "edu"}
    signatures = {"cwru", "freenet", "serdar", "chastity", "skepticism", "mellon"}
    assert not strongest & (headers | signatures)


def test_clean_text_loses_no_word_by_default(load_data):
    miner = TPDMiner().fit(record["text"] for record in load_data("imdb_train")[::10])
    assert miner.boilerplate_words_ == []
    assert {("effects", "special"), ("budget", "low")} <= set(miner.patterns_[:20])

"""ConceptClassifier beside SetFit, and beside the encoder with logistic regression.

python -m benchmarks.classifier [--only METHOD ... unequal]

Each method gets the same labels and the same encoder. ConceptClassifier also gets a
codebook and the other training texts. CPU time covers a fit from raw text, with the
encoder already loaded. SetFit needs the setfit package, and takes half an hour.
"unequal" is ConceptClassifier alone, on two classes of which one is ten times rarer.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV

import skprior
from benchmarks._concepts import CONCEPTS, POLES_OF_SET, records, split_poles
from benchmarks._measure import in_new_process, print_table

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LABELS_A_CLASS = (8, 64)
N_TRAIN, N_TEST = 2500, 1000
# Twenty pairs of each kind for a label are the setting of the SetFit paper.
SETFIT_PAIRS = 20

# The classes are in the order of their numbers in the data.
CODEBOOKS = {
    "mpqa": dict(sorted(CONCEPTS["appraisal"].items())),
    "cr": dict(sorted(POLES_OF_SET["cr"].items())),
    "trec": {
        "description": ["why", "how", "mean"],
        "entity": ["name", "kind", "called"],
        "abbreviation": ["stand", "abbreviation"],
        "human": ["who"],
        "location": ["where", "city", "country"],
        "number": ["when", "many", "year"],
    },
}
# For "unequal": the data, the negative and the positive label, and the anchors.
PAIRS = {
    "world / sport": (
        "agnews",
        (1, 2),
        split_poles("cup win match league / police minister troops election"),
    ),
    "business / technology": ("agnews", (3, 4), POLES_OF_SET["agnews"]),
    "pans / raves": ("mr", (0, 1), POLES_OF_SET["mr"]),
}

Predict = Callable[[list[str]], Any]


class Study(NamedTuple):
    """The training texts, of which the ``coded`` rows show their class."""

    codebook: dict[str, list[str]]
    texts: list[str]
    classes: NDArray[np.str_]
    coded: NDArray[np.intp]

    @property
    def coded_texts(self) -> list[str]:
        return [self.texts[row] for row in self.coded]


@cache
def load_encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER)


def fit_setfit(study: Study) -> Predict:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    names, labels = np.unique(study.classes[study.coded], return_inverse=True)
    data = Dataset.from_dict({"text": study.coded_texts, "label": labels.tolist()})
    model = SetFitModel.from_pretrained(ENCODER)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, num_iterations=SETFIT_PAIRS, save_strategy="no", report_to="none"
        )
        Trainer(model, settings, train_dataset=data).train()
    return lambda texts: names[np.asarray(model.predict(texts))]


def fit_logistic(study: Study) -> Predict:
    encode = load_encoder().encode
    model = LogisticRegressionCV(cv=4, scoring="neg_log_loss", max_iter=1000)
    model.fit(encode(study.coded_texts), study.classes[study.coded])
    return lambda texts: model.predict(encode(texts))


def fit_ours(study: Study, *, with_encoder: bool) -> Predict:
    y = np.full(len(study.texts), None)
    y[study.coded] = study.classes[study.coded]
    encoder = load_encoder() if with_encoder else None
    model = skprior.ConceptClassifier(study.codebook, encoder=encoder, random_state=0)
    return model.fit(study.texts, y).predict


METHODS = {
    "setfit": fit_setfit,
    "logistic": fit_logistic,
    "ours": partial(fit_ours, with_encoder=False),
    "ours+encoder": partial(fit_ours, with_encoder=True),
}


def measure(method: str) -> list[list[object]]:
    warnings.simplefilter("ignore")
    load_encoder()
    rows: list[list[object]] = []
    for task, codebook in CODEBOOKS.items():
        found = [r for r in records("labelled") if r["set"] == task]
        order = np.random.default_rng(0).permutation(len(found))[: N_TRAIN + N_TEST]
        texts = [found[row]["text"] for row in order]
        codes = np.unique([found[row]["label"] for row in order], return_inverse=True)
        classes = np.array(list(codebook))[codes[1]]
        train = classes[:N_TRAIN]
        for n in LABELS_A_CLASS:
            coded = np.concatenate([np.flatnonzero(train == c)[:n] for c in codebook])
            start = time.process_time()
            predict = METHODS[method](Study(codebook, texts[:N_TRAIN], train, coded))
            seconds = time.process_time() - start
            accuracy = np.mean(predict(texts[N_TRAIN:]) == classes[N_TRAIN:])
            rows.append([task, n, float(accuracy), seconds])
    return rows


def unequal() -> None:
    warnings.simplefilter("ignore", UserWarning)  # Small corpora lack some anchors.
    rows = []
    for (name, (task, labels, poles)), rare in product(PAIRS.items(), (0, 1)):
        found = [r for r in records("labelled") if r["set"] == task]
        sides = [[r["text"] for r in found if r["label"] == each] for each in labels]
        sides[rare] = sides[rare][::10]
        order = np.random.default_rng(0).permutation(len(sides[0] + sides[1]))
        texts = np.array(sides[0] + sides[1], dtype=object)[order]
        y = np.repeat(["negative", "positive"], list(map(len, sides)))[order]
        model = skprior.ConceptClassifier(poles, warm_start=True, random_state=0)
        for n in 0, 44, 220:
            model.fit(texts, np.where(np.arange(len(y)) < n, y, None))
            found, is_rare = model.predict(texts[220:]), y[220:] == model.classes_[rare]
            share = model.scores_[220:, rare].mean()
            figures = (
                np.mean(found == y[220:]),
                np.mean((found == y[220:])[is_rare]),
                share,
            )
            rows.append([name, name.split(" / ")[rare], n, *map(float, figures)])
    header = ["task", "rare", "labels", "accuracy", "its recall", "its share"]
    print_table("One class in eleven (a share of .091)", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = [*METHODS, "unequal"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for part in parser.parse_args().only:
        if part == "unequal":
            unequal()
        else:
            header = ["task", "labels a class", "accuracy", "CPU s"]
            print_table(part, header, in_new_process(measure, part))


if __name__ == "__main__":
    main()

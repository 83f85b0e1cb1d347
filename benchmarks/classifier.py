"""ConceptClassifier beside SetFit, and beside the encoder with logistic regression.

python -m benchmarks.classifier [--only METHOD ...]

Each method gets the same labels and the same encoder. ConceptClassifier also gets a
codebook and the other training texts. CPU time covers a fit from raw text, with the
encoder already loaded. SetFit needs the setfit package, and takes half an hour.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV

import skprior
from benchmarks._concepts import CONCEPTS, POLES_OF_SET, records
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    for method in parser.parse_args().only:
        header = ["task", "labels a class", "accuracy", "CPU s"]
        print_table(method, header, in_new_process(measure, method))


if __name__ == "__main__":
    main()

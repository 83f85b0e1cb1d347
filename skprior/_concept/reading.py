"""The part of a fit that needs no label, and that ``warm_start`` keeps."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skprior._concept.anchors import find_axes, list_written
from skprior._concept.documents import Documents
from skprior._concept.encoder import Encoder
from skprior._concept.features import Encoding, Vectorizer, measure_lengths
from skprior._concept.held_out import Hashes, hash_documents
from skprior._corpus.access import join_corpora, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import fitted_words, read_for_fit
from skprior._embedding.concept import Concept, fit_concept, read_concept
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._embedding.tables import make_tables
from skprior._runtime.validation import warn
from skprior._supervised.fit import AnchorPrior
from skprior._supervised.folds import distinct_rows, number_copies
from skprior._supervised.predictor import Features
from skprior._supervised.prior import Scaling, WordFeatures, weigh_anchor_scores
from skprior._supervised.sparse import Indices, Matrix
from skprior._supervised.terms import Terms
from skprior._text.stop_words import find_stop_words

# Without a named dimension there are no views, and the main fit must see topics itself.
# That takes a firm prior, though not so firm that a tiny corpus learns nothing.
_TOPICAL_WINDOW, _TOPICAL_SIGMA, _TOKENS_AT_SIGMA_1 = 10, 0.03, 1000
# min_count rises by 1 with each so many tokens, up to the word model's default.
_TOKENS_PER_COUNT = 5000
_MOST_UNLABELED, _N_PROBES = 5000, 4


def light_model() -> PriorBernoulliEmbedding:
    """Give the default. Documents gain nothing from more, or from the narrow view."""
    return PriorBernoulliEmbedding(48, n_negative=5, n_views=2)


@dataclass(frozen=True)
class WordSource:
    """The word model that a fit will read: a frozen one, or one that is yet to fit."""

    model: PriorBernoulliEmbedding
    is_frozen: bool
    is_default: bool

    @classmethod
    def of(cls, embedding: Any, **running: Any) -> Self:
        """Check the parameter. Those of ``running`` that are set override its own."""
        is_frozen = isinstance(embedding, FrozenEstimator)
        model = embedding.estimator if is_frozen else embedding
        if embedding is None:
            model = light_model()
        if not isinstance(model, PriorBernoulliEmbedding):
            raise TypeError(
                "embedding must be a PriorBernoulliEmbedding, or a fitted one in "
                f"FrozenEstimator; got a {type(model).__name__}."
            )
        if is_frozen:
            model = copy(model)  # Its owner may fit it again.
        else:
            given = {
                name: value for name, value in running.items() if value is not None
            }
            model = clone(model).set_params(**given)
        return cls(model, is_frozen, embedding is None)

    @property
    def read(self) -> Callable[[Any], Corpus]:
        if self.is_frozen:
            return fitted_words(self.model).read
        plain = clone(self.model).set_params(anchors=None, pooling="weighted")
        return partial(read_for_fit, plain)

    def learn(self, anchors: Any, corpus: Corpus, **leave: bool) -> Concept:
        model = self.model
        if self.is_frozen:
            return read_concept(model, anchors, corpus, **leave)
        if_unnamed: dict[str, Any] = {}
        if self.is_default:
            least = min(model.min_count, 1 + corpus.n_tokens // _TOKENS_PER_COUNT)
            model = clone(model).set_params(min_count=least)
            sigma = min(1.0, _TOKENS_AT_SIGMA_1 / (corpus.n_tokens + 1))
            if_unnamed = {
                "window": _TOPICAL_WINDOW,
                "sigma": max(sigma, _TOPICAL_SIGMA),
            }
        elif model.pooling == "adapted":
            if_unnamed = {"pooling": "weighted"}
        return fit_concept(
            model,
            anchors,
            corpus,
            shared_words_only=self.is_default,
            if_unnamed=if_unnamed,
            **leave,
        )


def describe_settings(embedding: Any, random_state: Any) -> list[object]:
    """Give something that stays equal while these parameters stay as they are."""
    if embedding is None or isinstance(embedding, FrozenEstimator):
        # A frozen model that was fitted again has other vectors.
        values = [
            getattr(embedding, n, None) for n in ("word_vectors_", "vectors", "pooling")
        ]
    else:
        values = list(embedding.get_params(deep=False).values())
    return [_describe(value) for value in (*values, random_state)]


def _describe(value: object) -> object:
    if isinstance(value, list | set):
        return [_describe(item) for item in value]
    return value if isinstance(value, str | Real | None) else _Itself(value)


@dataclass(eq=False)
class _Itself:
    """Compares by identity, since vectors or a tokenizer have no useful equality."""

    value: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.value is self.value


@dataclass(frozen=True)
class Reading:
    """A word model and the features of some documents, of which those of X are first.

    ``anchor_coef`` gives the anchor scores, and ``ends`` names the classes that their
    positive and negative ends speak for.
    """

    concept: Concept
    vectorizer: Vectorizer
    features: Features
    anchor_coef: dict[str, Matrix]
    ends: list[tuple[set[str], set[str]]]
    hashes: Hashes  # of X
    # The classifier's self-training, by the classes that the anchors speak for.
    guesses: dict[bytes, Any] = field(default_factory=dict)

    @cached_property
    def copies(self) -> Indices:
        """Number the texts; the rows after those of X each count as a new one."""
        _, firsts, places = np.unique(self.hashes, True, True)
        return np.append(firsts[places], range(len(places), self.n_rows)).astype(int)

    @property
    def n_rows(self) -> int:
        return len(self.features.text.present)

    def prior(self, speaks: Matrix) -> AnchorPrior | None:
        return AnchorPrior(self.anchor_coef, speaks) if self.ends else None


def read_documents(
    source: WordSource,
    anchors: Any,
    documents: Documents,
    unlabeled: Documents | None,
    encoder: Encoder,
    *,
    has_labels: bool,
    for_classes: bool,
    n_jobs: int | None,
    verbose: int | str,
) -> Reading:
    """Fit the word model, encode the documents, and weigh the anchor scores.

    ``for_classes`` adds a sample of ``unlabeled`` to the rows, and a neutral class.
    """
    corpus, has_encoder = documents.corpus, encoder.source is not None
    if has_encoder:
        encoder.load()  # A wrong name should not wait for the word model.
    n_own, rows = len(corpus), np.arange(len(corpus))
    if unlabeled is not None:
        corpus = join_corpora(corpus, unlabeled.corpus)
        if for_classes:
            more = np.random.default_rng(0).permutation(len(unlabeled))
            rows = np.append(rows, n_own + np.sort(more[:_MOST_UNLABELED]))
    concept = source.learn(
        anchors, corpus, has_labels=has_labels or for_classes, may_miss=has_encoder
    )
    words, everything = fitted_words(concept.model), tokens_of(corpus)
    with_neutral = for_classes and "neutral" in (anchors or ())
    tables = make_tables(
        words, concept.report, concept.topics, with_neutral=with_neutral
    )
    tokens = everything.select(rows)
    pooled, dense = WordFeatures.fit(tables, tokens, n_jobs)

    encoding = axes = None
    if has_encoder:
        if documents.is_corpus:
            warn(
                "A Corpus keeps no capitals or punctuation, so the encoder sees bare "
                "words. Pass the texts themselves."
            )
        texts = documents.texts + (unlabeled.texts if unlabeled and for_classes else [])
        written = list_written(anchors)
        probes = [text for _, text, grade in written if grade != 0 and text.isalpha()]
        probes = probes[:_N_PROBES] or [text for _, text, _ in written[:_N_PROBES]]
        probes = probes or [" ".join(sorted(pooled.words[:10]))]
        asked = [*(texts[row] for row in rows), *probes]
        vectors = encoder.encode(asked, verbose=verbose, keep=True)
        vectors, probe_vectors = vectors[: len(rows)], vectors[len(rows) :].copy()
        encoding = Encoding(Scaling.of_unit_rows(vectors), probes, probe_vectors)
        dense["encoder"] = encoding.scale(vectors)
        if written:
            neutral = with_neutral and "class" not in concept.report
            axes = find_axes(written, concept.report, words.rules, encoder, neutral)
            axes = axes[:, : len(tables.classes)]

    model = concept.model
    terms = Terms.fit(
        everything.select(distinct_rows(number_copies(everything))),
        find_stop_words(model.stop_words, words.rules, everything.types, quiet=True),
        max_words=model.max_features,
        n_jobs=n_jobs,
    )
    coef = weigh_anchor_scores(dense, tables, tokens.lengths, axes) if anchors else {}
    return Reading(
        concept,
        Vectorizer(terms, pooled, encoding, measure_lengths(terms, pooled, tokens)),
        Features(terms.transform(tokens, n_jobs), dense),
        coef,
        tables.classes,
        hash_documents(documents, terms.stop_words),
    )

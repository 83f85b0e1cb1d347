"""The part of a fit that needs no label, and that ``warm_start`` keeps."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skprior._base.linalg import Space
from skprior._corpus.access import make_corpus, tokenisation_of, tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.access import fitted_words, read_for_fit
from skprior._embedding.anchors.report import Report
from skprior._embedding.concept import Concept, fit_concept, read_concept
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.validation import warn
from skprior._scorer.crossfit import Sample
from skprior._scorer.documents import Documents, number_alike
from skprior._scorer.encoder import Encoder
from skprior._scorer.features import Features, dot
from skprior._scorer.poles import Poles, find_axis
from skprior._text.encoded import join_tokens
from skprior._text.stop_words import find_stop_words

# Without a named dimension there are no views, and the main fit must see topics itself.
# That takes a firm prior, though not so firm that a tiny corpus learns nothing.
_TOPICAL_WINDOW, _TOPICAL_SIGMA, _TOKENS_AT_SIGMA_1 = 10, 0.03, 1000
# min_count rises by 1 with each so many tokens, up to the word model's default.
_TOKENS_PER_COUNT = 5000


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

    def learn(
        self, anchors: Any, corpus: Corpus, may_miss: bool
    ) -> tuple[PriorBernoulliEmbedding, Concept]:
        model = self.model
        if self.is_frozen:
            words = fitted_words(model)
            return model, read_concept(words, anchors, corpus, may_miss=may_miss)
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
            model, anchors, corpus, may_miss=may_miss, if_unnamed=if_unnamed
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
    """A word model and the features of the documents, with what they were made from."""

    origin: list[object]
    embedding: PriorBernoulliEmbedding
    report: Report
    features: Features
    corpus: Corpus
    encoded: Space | None
    sample: Sample
    # An anchor and its vector, by which another encoder can be told from this one.
    probe: dict[str, Any] | None


def read_documents(
    origin: list[object],
    source: WordSource,
    anchors: Any,
    documents: Documents,
    unlabeled: Corpus | None,
    encoder: Encoder,
    verbose: int | str,
) -> Reading:
    """Fit the word model, encode the documents, and score them by the anchors."""
    corpus, has_encoder = documents.corpus, encoder.source is not None
    if not len(corpus):
        raise ValueError("X has no documents.")
    if has_encoder:
        encoder.load()  # A wrong name should not wait for the word model.
    everything = corpus
    if unlabeled is not None:
        tokens = join_tokens(tokens_of(corpus), tokens_of(unlabeled))
        everything = make_corpus(tokens, tokenisation_of(corpus))
    model, concept = source.learn(anchors, everything, may_miss=has_encoder)
    words = fitted_words(model)

    copies = twins = documents.number_copies()
    encoded = axis = probe = None
    if has_encoder:
        if documents.is_corpus:
            warn(
                "A Corpus keeps no capitals or punctuation, so the encoder sees bare "
                "words. Pass the texts themselves."
            )
        texts, grades = Poles.of(anchors).to_encode(concept.report, words.rules)
        vectors = encoder.encode([*documents.texts, *texts], verbose=verbose)
        encoder.remember([*documents.texts, *texts], vectors)
        encoded, axis = (
            vectors[: len(corpus)],
            find_axis(vectors[len(corpus) :], grades),
        )
        probe = {"text": texts[0], "vector": vectors[len(corpus)].copy()}
        twins = number_alike(list(zip(documents.texts, copies.tolist(), strict=True)))

    stop = find_stop_words(model.stop_words, words.rules, tokens_of(corpus).types)
    with one_blas_thread():
        features, blocks = Features.learn(
            words, concept, tokens_of(corpus), sorted(stop.words), encoded, axis
        )
    scores = dot(blocks, features.anchor_weights)
    if not np.ptp(scores):
        warn(
            "The anchors give every document the same score. Check that the documents "
            "differ, and that the encoder, if there is one, tells the poles apart."
        )
    sample = Sample(blocks, scores, copies, twins)
    return Reading(
        origin, model, concept.report, features, corpus, encoded, sample, probe
    )

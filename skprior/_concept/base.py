"""What ConceptScorer and ConceptClassifier share: from text to linear scores."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skprior._base.stored import StoredEstimator
from skprior._base.supervised import read_unlabeled
from skprior._concept.anchors import list_written
from skprior._concept.documents import Documents
from skprior._concept.encoder import Encoder, check_encoder
from skprior._concept.explanation import Explainer
from skprior._concept.features import Vectorizer
from skprior._concept.held_out import Hashes, HeldOut, hash_documents
from skprior._concept.reading import (
    Reading,
    WordSource,
    describe_settings,
    light_model,
    read_documents,
)
from skprior._corpus.access import tokens_of
from skprior._corpus.reading import as_one_document
from skprior._embedding.access import check_stored, fitted_words
from skprior._embedding.anchors.entries import Anchor, list_anchors
from skprior._embedding.anchors.report import Report, is_report
from skprior._embedding.static import PriorBernoulliEmbedding
from skprior._runtime.blas import one_blas_thread
from skprior._runtime.parallel import count_threads
from skprior._runtime.records import are_strings, require
from skprior._runtime.validation import check_flag, check_verbose, warn
from skprior._stats.intervals import Table
from skprior._supervised.design import Floats
from skprior._supervised.folds import Folds
from skprior._supervised.predictor import Features, LinearPredictor
from skprior._supervised.sparse import Indices, Matrix
from skprior._text.labels import Target, mark_labels, number_groups, read_target
from skprior._text.rules import TextRules

# Of fewer texts, one's held-out score says less than its in-sample score does.
FEW_LABELS = 10


class Learned(NamedTuple):
    """A fit's result. ``held_out`` is NaN for the rows that no label is held out of."""

    predictor: LinearPredictor
    held_out: Floats | None = None
    # Marks the rows whose held-out scores are of use: their class was left to learn.
    is_scorable: NDArray[np.bool_] | bool = True


class ConceptEstimator(StoredEstimator):
    """Base of the two faces, which each read ``y`` and link scores in their own way."""

    anchors: Mapping[Any, Any] | None
    encoder: Any
    embedding: Any
    warm_start: bool
    text_column: Any
    n_jobs: int | None
    random_state: Any
    verbose: int | str

    embedding_: PriorBernoulliEmbedding
    anchor_report_: Report

    _for_classes: ClassVar[bool]
    # What the last fit was made from, and the part of it that needed no label.
    _seen: tuple[list[object], Reading] | None

    def set_params(self, **params: Any) -> Self:
        """Set parameters, those of the word model too, as ``embedding__sigma``.

        Parameters
        ----------
        **params : dict
            The new values. If ``embedding`` is ``None`` and one of its parameters is
            among them, it becomes the light word model, with ``min_count=5``.

        Returns
        -------
        self
            The estimator.
        """
        is_nested = any(name.startswith("embedding__") for name in params)
        if is_nested and params.get("embedding", self.embedding) is None:
            params["embedding"] = light_model()
        return super().set_params(**params)

    def _check_target(self, anchors: list[Anchor], target: Target) -> None:
        """Refuse anchors and labels that cannot work, before the slow part of a fit."""
        raise NotImplementedError

    def _learn(self, seen: Reading, target: Target, groups: Indices | None) -> Learned:
        """Set the face's own attributes but ``scores_``, and give the predictor."""
        raise NotImplementedError

    def _link(self, scores: Floats) -> Floats:
        """Turn documents x targets of linear scores into what the user is given."""
        raise NotImplementedError

    def _fit(
        self, X: Any, y: Any, unlabeled: Any, sample_weight: Any, groups: Any
    ) -> Self:
        check_encoder(self.encoder)
        check_flag("warm_start", self.warm_start)
        count_threads(self.n_jobs)
        check_verbose(self.verbose)
        anchors = list_anchors(self.anchors, TextRules(lowercase=False), lone_pole=True)
        source = WordSource.of(
            self.embedding,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            verbose=None if self.verbose == "auto" else self.verbose,
        )

        def read(X: Any) -> Documents:
            return Documents(X, self._text_column(source.model), source.read)

        documents = read(marked := mark_labels(X, y, groups, sample_weight))
        if not (n := len(documents)):
            raise ValueError("X has no documents; fit needs at least one.")
        kind: Any = "classes" if self._for_classes else "numbers"
        target = read_target(y, X, n, kind=kind, sample_weight=sample_weight)
        units = None if groups is None else number_groups(groups, X, n)
        if not anchors and not target.weights.any():
            raise ValueError(
                f"{type(self).__name__} needs anchors or labels, and has neither. "
                "Without anchors it requires y to be passed, but the target y is None."
            )
        if y is not None and not target.weights.any():
            warn("y has no coded document, so the scores rest on the anchors alone.")
        self._check_target(anchors, target)
        more = None
        if unlabeled is not None:
            more = read_unlabeled(unlabeled, lambda X: read(X).checked())

        encoder = getattr(self, "_encoder", None)
        origin = [
            list_written(self.anchors),
            documents.identity,
            more and more.identity,
        ]
        origin.append(describe_settings(self.embedding, self.random_state))
        last, seen = getattr(self, "_seen", None) or (None, None)
        is_warm = self.warm_start and encoder and encoder.is_from(self.encoder)
        # An encoder keeps its vectors while the documents stay the same.
        if not (encoder and is_warm and last and last[1:3] == origin[1:3]):
            encoder = Encoder(self.encoder)
        if seen is None or last != [*origin, encoder]:
            seen = read_documents(
                source,
                self.anchors or None,
                documents,
                more,
                encoder,
                has_labels=bool(target.weights.any()),
                for_classes=self._for_classes,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
        with self._fitting(), one_blas_thread():
            self.embedding_, self.anchor_report_, _ = seen.concept
            named = marked.labels if marked is not X else ()
            self._label_columns = [name for name in named if isinstance(name, str)]
            self._vectorizer, self._encoder = seen.vectorizer, encoder
            self._seen = [*origin, encoder], seen
            self._store(seen, self._learn(seen, target, units), target)
            self._validate(seen, target)
        return self

    def _validate(self, seen: Reading, target: Target) -> None:
        """Set the attributes that need ``scores_``."""

    def _store(self, seen: Reading, learned: Learned, target: Target) -> None:
        n = len(seen.hashes)
        scores = learned.predictor.apply(seen.features)[:n]
        held_out = scores if learned.held_out is None else learned.held_out[:n]
        held_out = np.where(np.isnan(held_out), scores, held_out)
        corrections = held_out - scores
        is_kept = corrections.any(axis=1) & learned.is_scorable
        is_kept &= len(np.unique(seen.hashes[target.weights > 0])) >= FEW_LABELS
        self._predictor = learned.predictor
        self._held_out = HeldOut.of(seen.hashes[is_kept], corrections[is_kept])
        self.scores_ = self._link(held_out)

    def _text_column(self, model: PriorBernoulliEmbedding) -> Any:
        return model.text_column if self.text_column is None else self.text_column

    def _read(self, X: Any) -> Documents:
        check_is_fitted(self)
        model, marked = self.embedding_, mark_labels(X, *self._label_columns)
        return Documents(marked, self._text_column(model), fitted_words(model).read)

    def _read_one(self, document: Any) -> Documents:
        documents = self._read(as_one_document(document))
        if len(documents) != 1:
            raise ValueError(f"explain takes one document; got {len(documents):,}.")
        return documents

    def _encode(self, texts: list[str]) -> Matrix:
        assert self._vectorizer.encoding is not None
        if not self._encoder.is_from(self.encoder):  # It was set after the fit.
            check_encoder(self.encoder)
            self._encoder = Encoder(self.encoder)
        return self._vectorizer.encoding.transform(self._encoder, texts, self.verbose)

    def _vectorize(self, documents: Documents) -> Features:
        features = self._vectorizer.transform(tokens_of(documents.corpus), self.n_jobs)
        if self._vectorizer.encoding is not None:
            features.dense["encoder"] = self._encode(documents.texts)
        return features

    def _hash(self, documents: Documents) -> Hashes:
        return hash_documents(documents, self._vectorizer.terms.stop_words)

    def _decide(self, documents: Documents, features: Features | None = None) -> Floats:
        """Give linear scores, which for a coded document of the fit are held out."""
        scores = self._predictor.apply(features or self._vectorize(documents))
        if len(self._held_out.hashes):
            scores += self._held_out.correct(self._hash(documents))
        return scores

    def _explainer(self, column: int) -> Explainer:
        words = fitted_words(self.embedding_)
        return Explainer(words, self._vectorizer, self._predictor, column, self._encode)

    def _explain(self, documents: Documents, column: int) -> Table:
        correction = self._held_out.correct(self._hash(documents))[0, column]
        tokens, features = tokens_of(documents.corpus), self._vectorize(documents)
        explainer = self._explainer(column)
        return explainer.explain(documents.texts[0], tokens, features, correction)

    def _rank_words(
        self, column: int, sign: int, anchors: list[int], n: int, min_count: int | str
    ) -> list[tuple[str, float]]:
        """List the words that move a column most in one direction, but ``anchors``."""
        explainer = self._explainer(column)
        is_ranked = explainer.words.trusted_words(min_count)
        is_ranked[anchors] = False
        effects = np.full(len(is_ranked), np.nan)
        effects[is_ranked] = explainer.score_words(np.flatnonzero(is_ranked))
        unranked = np.flatnonzero(np.isnan(effects))
        return explainer.words.rank(effects, n, key=sign * effects, leave_out=unranked)

    def _rebuild(self) -> None:
        self._encoder, self._seen = Encoder(self.encoder), None

    def _check_shared_state(self, n_targets: int) -> None:
        model, vectorizer = self.embedding_, self._vectorizer
        require(isinstance(model, PriorBernoulliEmbedding))
        require(hasattr(model, "vocabulary_") and isinstance(vectorizer, Vectorizer))
        check_stored(model)
        vectorizer.check()
        self._predictor.check(vectorizer.terms, vectorizer.widths, n_targets)
        self._held_out.check(n_targets)
        require(vectorizer.words.words == list(model.vocabulary_))
        require(not vectorizer.encoding or "encoder" in self._predictor.dense_coef)
        require(is_report(self.anchor_report_, model.vocabulary_))
        require(are_strings(self._label_columns))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def assign_folds(seen: Reading, target: Target, groups: Indices | None) -> Folds:
    """Deal the labels out whatever their values, so that none can move its own row."""
    folds = Folds.assign(replace(target, kind="numbers"), seen.copies, groups)
    is_alone = groups is not None and len(np.unique(groups[folds.is_labelled])) == 1
    splits = map(folds.without, range(folds.n_folds))
    if is_alone or not all(split.is_train.any() for split in splits):
        raise ValueError(
            "The coded documents are all in one group, or are copies of one group's "
            "texts, so none can be scored without its own group's labels. Code other "
            "texts from other groups, or leave groups out."
        )
    return folds

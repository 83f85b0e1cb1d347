"""The step of ``fit`` that chooses the vocabulary and finds the anchors in it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from skprior._base.supervised import SupervisedModel
from skprior._corpus.access import tokens_of
from skprior._corpus.corpus import Corpus
from skprior._embedding.anchors.entries import Anchor, list_anchors
from skprior._embedding.anchors.report import Match, Report, build_report, check_poles
from skprior._runtime.validation import warn
from skprior._text.encoded import EncodedCorpus
from skprior._text.entries import (
    Entry,
    explain_elision,
    explain_misses,
    find_elisions,
    find_entries,
    hides_much,
    match_words,
    name_some,
)
from skprior._text.quoting import name_words
from skprior._text.rules import TextRules
from skprior._text.tokens import Tokens
from skprior._text.vocabulary import Vocabulary
from skprior._text.wildcards import WordIndex

# As in "sh*t": one star among a few letters.
_MAYBE_CENSORED = re.compile(r"(?=.{4,7}$)[^\W\d]{1,2}\*[^\W\d]+")


class AnchoredEstimator(SupervisedModel):
    """A text estimator whose last components are named by ``anchors``."""

    n_components: int
    anchors: Any
    pretrained: Any

    def _check_anchors(self) -> None:
        # Only the form is checked here, which needs no call to a slow tokenizer.
        anchors = list_anchors(self.anchors, TextRules(self.lowercase))
        n_named = len({a.dimension for a in anchors if not a.class_name})
        if n_named > self.n_components:
            raise ValueError(
                f"anchors names {n_named} dimensions, more than "
                f"n_components={self.n_components}. Raise n_components."
            )

    def _choose_words(
        self,
        corpus: Corpus,
        *,
        has_labels: bool = False,
        lone_pole: bool = False,
        may_miss: bool = False,
    ) -> tuple[Vocabulary, list[str], Report]:
        """Give the vocabulary, the dimensions' names and the report on the anchors.

        A fit that ``has_labels`` can do without anchors, so it takes what a small fold
        offers; where a fit without labels works too, both choose the same.
        With ``may_miss``, anchors that the corpus lacks are only listed in the report.
        """
        rules = self._rules(corpus)
        anchors = list_anchors(self.anchors, rules, lone_pole=lone_pole)
        words, phrases = find_entries(
            (anchor.entry for anchor in anchors),
            WordIndex(tokens_of(corpus).types),
            tokens_of(corpus),
        )
        keep = [word for named in words.values() for word in named]
        try:
            vocabulary = self._choose_vocabulary(corpus, self.min_count, keep, phrases)
        except ValueError:  # No word reaches min_count.
            if not has_labels:
                raise
            vocabulary = self._choose_vocabulary(corpus, 1, keep, phrases)
        matches = _match_anchors(anchors, words, vocabulary)
        dimensions = list(dict.fromkeys(a.dimension for a in anchors))
        report = build_report(matches)
        if may_miss:
            return vocabulary, dimensions, report

        lost = list(dict.fromkeys(m.anchor.entry for m in matches if not m.is_known))
        notes = explain_misses(lost, rules) + _note_loose_stars(matches)
        if anchors and rules.is_built_in:
            notes += _note_elisions(matches, tokens_of(corpus))
        rule = (
            f"A word must occur min_count={self.min_count} times outside phrase "
            "anchors, and a pattern matches only words that stop_words and "
            "max_features leave."
        )
        if not has_labels:
            check_poles(report, " ".join([*notes, rule]))
        if lost:
            names = name_words([entry.text for entry in lost])
            notes = [f"Anchors not used: {names}.", *notes, rule]
            if self.pretrained is not None:
                notes.append("Those that pretrained knows still guide its scores.")
        if notes:
            warn(" ".join([*notes, "See anchor_report_."]))
        return vocabulary, dimensions, report


def _match_anchors(
    anchors: Sequence[Anchor], words: Mapping[Entry, list[str]], vocabulary: Vocabulary
) -> list[Match]:
    rows, index = vocabulary.rows, WordIndex(vocabulary.rows)
    matches = []
    for anchor in anchors:
        found = words[anchor.entry]
        if anchor.entry.is_pattern:
            found = [*match_words(anchor.entry, index), *found]
            found = sorted({word for word in found if word in rows}) or [""]
        for word in found:
            count = vocabulary.kept_counts.get(word, 0)
            if word in rows:
                count = int(vocabulary.counts[rows[word]])
            matches.append(Match(anchor, word, count, word in rows))
    return matches


def _note_loose_stars(matches: Sequence[Match]) -> list[str]:
    """Point out a star that may blank out one letter, but has matched several."""
    loose = [
        match
        for match in matches
        if len(match.word) > len(match.anchor.entry.text)
        and _MAYBE_CENSORED.fullmatch(match.anchor.entry.text)
    ]
    if not loose:
        return []
    return [
        f"The star in {name_some([match.anchor.entry.text for match in loose])} is a "
        f"wildcard, and matches {name_some([match.word for match in loose])}. If it "
        "blanks out a letter, write the word out."
    ]


def _note_elisions(matches: Sequence[Match], tokens: Tokens) -> list[str]:
    """Point out tokens such as "l'orage" that hide many uses of an anchor."""
    elisions = find_elisions(tokens.types)
    if not elisions:
        return []
    index = WordIndex(elisions)
    seen = {match.word: match.n_uses for match in matches}
    hidden = {word for word in seen if word in elisions}
    for entry in {m.anchor.entry for m in matches if m.anchor.entry.is_pattern}:
        hidden.update(match_words(entry, index))
    forms = [form for word in sorted(hidden) for form in elisions[word]]
    if not forms:
        return []
    rows = {form: row for row, form in enumerate(forms)}
    counts = EncodedCorpus(tokens, rows).count_words()
    hiders = [
        form
        for word in sorted(hidden)
        if hides_much(sum(counts[rows[f]] for f in elisions[word]), seen.get(word, 0))
        for form in elisions[word]
        if counts[rows[form]] and form not in seen
    ]
    return [explain_elision(hiders)] if hiders else []

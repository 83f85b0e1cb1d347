"""Let a model read a corpus that another version of the spelling rules made."""

from collections.abc import Collection
from dataclasses import replace

from skprior._corpus.corpus import Corpus
from skprior._text.encoded import EncodedCorpus
from skprior._text.spelling import SPELLING, has_typography, normalise
from skprior._text.tokens import Tokens


def respell(corpus: Corpus, spelling: int, vocabulary: Collection[str]) -> Corpus:
    """Give the corpus as a model with this ``spelling`` and vocabulary spells it.

    The tokens are copied only if a word changes, which takes a ligature or the like.
    """
    made = corpus._tokenisation
    if made.spelling == spelling:
        return corpus
    types = corpus._tokens.types
    if spelling == SPELLING:
        new = {w: normalise(w, made.lowercase) for w in filter(has_typography, types)}
    else:
        # The corpus no longer shows where its ligatures were, but a word that the
        # model knows only with one must not be lost.
        new = {
            plain: word
            for word in filter(has_typography, vocabulary)
            if (plain := normalise(word, made.lowercase)) not in vocabulary
        }
    if all(new.get(word, word) == word for word in (types if new else ())):
        return corpus
    words: dict[str, int] = {}
    rows = {
        old: words.setdefault(word, len(words))
        for old in types
        if (word := new.get(old, old))
    }
    ids, bounds = EncodedCorpus(corpus._tokens, rows).gather()
    respelt = corpus._with_tokens(Tokens(ids, bounds[:-1], bounds[1:], list(words)))
    respelt._tokenisation = replace(made, spelling=spelling)
    return respelt

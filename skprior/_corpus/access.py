"""What other packages may read of a Corpus, beyond its public names."""

from skprior._corpus.corpus import Corpus
from skprior._text.categories import Categories
from skprior._text.rules import Tokenisation
from skprior._text.times import Times
from skprior._text.tokens import Tokens


def tokens_of(corpus: Corpus) -> Tokens:
    return corpus._tokens


def tokenisation_of(corpus: Corpus) -> Tokenisation:
    return corpus._tokenisation


def times_of(corpus: Corpus) -> Times | None:
    return corpus._times


def categories_of(corpus: Corpus) -> Categories | None:
    return corpus._categories

"""Files of word vectors, as tools write them."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skprior.io import read_word2vec


@pytest.mark.parametrize("form", [{"binary": True}, {}, {"write_header": False}])
def test_gensims_files_are_read_across_blocks(tmp_path, form):
    written = pytest.importorskip("gensim").models.KeyedVectors(40)
    values = np.random.default_rng(0).normal(size=(1500, 40)).astype(np.float32)
    written.add_vectors([f"wörd{n}" for n in range(1500)], values)
    written.save_word2vec_format(str(path := tmp_path / "vectors"), **form)
    vectors = read_word2vec(path)
    assert list(vectors) == written.index_to_key
    assert_array_equal(list(vectors.values()), values)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ValueError, match=r"cut short|line 150\d"):
        read_word2vec(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", ["", "4 2\r\n"])
def test_text_files_as_tools_write_them(tmp_path, header, encoding):
    text = header + "Paris 1 2 \r\n. . . 3 4\r\n\r\nsun\t5e0\t6\r\nsun 7 8\r\n"
    (path := tmp_path / "a.vec").write_bytes(gzip.compress(text.encode(encoding)))
    vectors = {word: list(vector) for word, vector in read_word2vec(path).items()}
    assert vectors == {"Paris": [1, 2], ". . .": [3, 4], "sun": [5, 6]}
    assert list(read_word2vec(path, iter(["paris", "moon"]))) == ["Paris"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "0 vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "2 vectors, and should hold 3"),
        (b"a 1 2\nb 3\n", "line 2"),
        (b"a 1 2\nb 0.3 4 5\n", "line 2"),
        (b"a 1 2\nb x 4\n", "row of 'b'"),
        (b"0.5 1 2\n-1.5e-01 3 4\n", "not with words"),
        (b"PK\x03\x04..", "zip archive"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText"),
    ],
)
def test_a_faulty_vector_file_is_refused_by_cause(tmp_path, content, message):
    (path := tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_word2vec(path)


@pytest.fixture
def read(tmp_path):
    def read(content, *arguments, **options):
        path = tmp_path / "vectors"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = read_word2vec(path, *arguments, **options)
        return {word: vector.tolist() for word, vector in found.items()}

    return read


def as_file(vectors, binary, encoding="utf-8"):
    rows = [
        word.encode(encoding, "surrogateescape")
        + b" "
        + (np.array(v, "<f4").tobytes() if binary else b"%g %g\n" % tuple(v))
        for word, v in vectors.items()
    ]
    return b"%d %d\n" % (len(rows), len(next(iter(vectors.values())))) + b"".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        '"sun" 0.5 1\n"new york" -1 0.25\n',
        '"V1" "V2"\n"sun" 0.5 1\n"new york" -1 0.25\n',
        '"","V1","V2"\n"sun",0.5,1\n"new york",-1,0.25\n',
        '"";"V1";"V2"\n"sun";0,5;1\n"new york";-1;0,25\n',
        "word,0,1\nsun,0.5,1\nnew york,-1,0.25\n",
        "sun,0.5,1\nnew york,-1,0.25\n",
        "sun , 0.5 , 1,\n,,,\nnew york,-1,0.25,\n",
        "  sun   0.5  1\nnew york  -1  0.25\n",
    ],
)
def test_tables_from_r_and_csv(read, text):
    assert read(text) == {"sun": [0.5, 1], "new york": [-1, 0.25]}


@pytest.mark.parametrize("options", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}])
def test_what_pandas_writes_is_read_back(read, options):
    vectors = {"sun": [0.5, 1, 2], ",": [2.5, 3, 0], "1.5": [6, 7, 8]}
    assert read(pd.DataFrame(vectors).T.to_csv(**options)) == vectors


def test_gloves_punctuation_is_neither_a_quote_nor_a_header(read):
    vectors = {'"': [0, 1], ",": [1, 2], '""': [3, 4], '"a"': [5, 6], ";": [7, 8]}
    assert read(as_file(vectors, False).partition(b"\n")[2]) == vectors


@pytest.mark.parametrize("binary", [False, True])
def test_a_code_page_is_named_or_given(read, binary):
    words = [
        "правительство",
        "приняло",
        "закон",
        "расходах",
        "здравоохранение",
        "депутаты",
    ]
    vectors = {word: [n, 1] for n, word in enumerate(words)}
    content = as_file(vectors, binary, "cp1251")
    with pytest.warns(UserWarning, match="encoding='cp1251'"):
        assert read(content) == vectors
    with warnings.catch_warnings(action="error"):
        assert read(content, ["закон"], encoding="cp1251") == {"закон": [2, 1]}


@pytest.mark.parametrize("binary", [False, True])
def test_a_word_cut_inside_a_character_spoils_no_other(read, binary):
    vectors = {"caf\udcc3": [1, 2], "déjà": [3, 4], "été": [5, 6]}
    with pytest.warns(UserWarning, match="'caf\ufffd' are damaged"):
        assert list(read(as_file(vectors, binary))) == ["caf\ufffd", "déjà", "été"]


@pytest.mark.parametrize("key", ["a b", "a bc", "a bcd", "new york", "été à"])
def test_a_space_in_a_binary_key_is_refused(read, key):
    rows = np.random.default_rng(0).normal(size=(3, 20))
    with pytest.raises(ValueError, match=f"{key!r} holds a space"):
        read(as_file(dict(zip(["sun", key, "rain"], rows, strict=True)), True))


def test_words_find_hyphens_and_a_total_miss_shows_the_keys(read):
    assert read("ice-cold 1\nsun 2\n", ["ice cold"]) == {"ice-cold": [1]}
    with pytest.warns(UserWarning, match="none of the words.*/c/en/sun"):
        assert read("/c/en/sun 1\n", ["sun"]) == {}


def test_row_numbers_are_not_taken_for_words(read):
    with pytest.raises(ValueError, match="DataFrame"):
        read('"","word","V1","V2"\n"1","sun",0.5,1\n')


@pytest.mark.parametrize(
    "vectors",
    [
        {"up": [0, 1], "mid": [0.5, 0.5]},
        {"up": [1, 2, 3], "mid": [0.5, 0.5, 0.5]},
        {"flat": [0], "good": [0.5]},
        {"the": [0.5], ",": [0.25], "of": [1]},
        {"the": [1, 2], '"the"': [3, 4], '"': [5, 6], "a\\b": [7, 8]},
    ],
)
def test_plain_rows_are_not_taken_for_a_header_or_a_table(read, vectors):
    rows = (" ".join(map(str, [word, *vector])) for word, vector in vectors.items())
    assert read("\n".join(rows)) == vectors


@pytest.mark.parametrize(
    "text",
    [
        '"","1","2","3","4"\n"sun",0.5,1,2,3\n',
        '"1" "2" "3" "4"\n"sun" 0.5 1 2 3\n',
        "word,1,2,3,4\nsun,0.5,1,2,3\n",
    ],
)
def test_columns_numbered_from_one_are_no_vector(read, text):
    assert read(text) == {"sun": [0.5, 1, 2, 3]}

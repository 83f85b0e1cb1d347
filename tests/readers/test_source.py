"""Bytes become the text that was written, or the guess is named."""

import io
import re
import tarfile

import pytest

from skprior import Corpus

pytestmark = pytest.mark.filterwarnings("error")

FRENCH = "Où est passée la crème brûlée de Noël ?"
POLISH = (
    "Rząd przyjął dziś ustawę, która może zmienić życie późnych pokoleń. Nie wszyscy "
    "posłowie są z niej zadowoleni, ale większość uważa, że była potrzebna od dawna."
)
RUSSIAN = "Вчера правительство приняло новый закон."
JAPANESE = "政府は昨日、新しい法律を発表しました。"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("decode_error", ["strict", "replace"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", POLISH),
        ("iso8859-2", POLISH),
        ("cp1250", "Vláda včera schválila zákon, který příští rok změní život lidí."),
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        ("cp1252", FRENCH),
        ("cp1252", "Perché è già lunedì? Non lo so più."),
        ("shift_jis", JAPANESE),
        ("euc-jp", JAPANESE),
        ("iso2022-jp", JAPANESE),
    ],
)
def test_a_code_page_is_read_and_named(write, encoding, text, decode_error):
    path = write("a.txt", text.encode(encoding))
    options = {"tokenizer": lambda text: [text], "lowercase": False}
    with pytest.warns(UserWarning, match="not Unicode") as caught:
        assert Corpus.from_files(path, decode_error=decode_error, **options)[0] == [
            text
        ]
    (warning,) = caught
    named = re.search("encoding='(.+?)'", str(warning.message))[1]
    assert Corpus.from_files(path, encoding=named, **options)[0] == [text]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "It was a naïve plan."), ("mac-roman", FRENCH)]
)
def test_an_unclear_code_page_is_asked_for(write, encoding, text):
    path = write("a.txt", text.encode(encoding))
    with pytest.raises(ValueError, match=r"unclear.*encoding="):
        Corpus.from_files(path)
    assert Corpus.from_files(path, encoding=encoding)[0] == Corpus.from_texts([text])[0]


def test_the_encoding_is_settled_by_the_first_block_that_shows_it(write):
    plain, expected = b"a plain\n" * (8192 + 1), Corpus.from_texts([FRENCH])[0]
    with pytest.warns(UserWarning, match="read as cp1252"):
        corpus = Corpus.from_files(write("a.txt", plain + FRENCH.encode("cp1252")))
    assert corpus[-1] == expected
    assert Corpus.from_files(write("a.txt", plain + FRENCH.encode()))[-1] == expected


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, "it’s fine"])
@pytest.mark.parametrize("at", [0, 3, 6])
def test_one_bad_byte_leaves_the_rest_utf_8(write, text, at):
    lines = [text.encode()] * 6
    lines.insert(at, b"a \x92 b")
    path = write("a.txt", b"\n".join(lines))
    with pytest.raises(ValueError, match=f"line {at + 1} is not utf-8.*decode_error"):
        Corpus.from_files(path)
    documents = list(Corpus.from_files(path, decode_error="replace"))
    assert documents.pop(at) == ["a", "b"]
    assert documents == list(Corpus.from_texts([text] * 6))


def test_one_nul_does_not_make_a_short_file_utf_16(write):
    path = write("a.csv", "id,text\n1,café\0 ok\n")
    assert list(Corpus.from_files(path)) == [["café", "ok"]]
    path = write("a.txt", "un café\0 noir\n")
    assert Corpus.from_files(path, decode_error="replace")[0] == ["un", "café", "noir"]
    with pytest.raises(ValueError, match="line 1 holds a NUL"):
        Corpus.from_files(path)


def test_many_files_in_a_code_page_get_one_warning(tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(FRENCH.encode("cp1252"))
    with pytest.warns(UserWarning, match="2 more.*cp1252.*encoding=") as caught:
        assert list(Corpus.from_files(tmp_path)) == list(
            Corpus.from_texts([FRENCH] * 3)
        )
    assert len(caught) == 1


def test_other_formats_are_refused_by_name(tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("one.txt"), io.BytesIO())
    (tmp_path / "a.xml").write_text('<?xml version="1.0"?><a>b</a>', "utf-16")
    for name, message in [("a.tgz", "tar, .* archive"), ("a.xml", "is XML")]:
        with pytest.raises(ValueError, match=message):
            Corpus.from_files(tmp_path / name, decode_error="replace")


def test_one_accent_and_one_bad_byte_are_utf_8_if_bad_bytes_are_expected(write):
    path = write("a.txt", "un café ".encode() + b"\xff noir")
    assert Corpus.from_files(path, decode_error="replace")[0] == ["un", "café", "noir"]


def test_utf_8_long_after_a_bad_byte_is_not_garbled(write):
    path = write("a.txt", b"it\x92s\n" + b"a plain line\n" * 6000 + FRENCH.encode())
    with pytest.raises(ValueError, match=r"encoding='utf-8'.*decode_error='replace'"):
        Corpus.from_files(path)
    corpus = Corpus.from_files(path, encoding="utf-8", decode_error="replace")
    assert corpus[-1] == Corpus.from_texts([FRENCH])[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "<!DOCTYPE html><p>a day"),
        ("a.txt", '<div class="x"><p>a day'),
        ("a.txt", "<!-- saved -->\n<html>a day"),
        ("a.htm", "<p>a day</p>"),
    ],
)
@pytest.mark.parametrize("format", ["auto", "text"])
def test_html_needs_a_tokenizer_of_its_own(write, name, content, format):
    with pytest.raises(ValueError, match="HTML"):
        Corpus.from_files([write(name, content)], format=format)
    corpus = Corpus.from_files(
        [write(name, content)], tokenizer=lambda t: re.sub("<.*?>", " ", t).split()
    )
    assert list(corpus) == [["a", "day"]]

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import threading
import tracemalloc

import numpy as np
import pytest

from skprior import Corpus

TEXTS = [
    'Un été, "très" gâté.',
    "Café; c’est déjà fermé",
    "",
    "À deux\nlignes",
    "Où est la crème brûlée de Noël ?",
]
DATES = ["2001-04-03", "2002-11-13", "2003-01-02", "2004-12-25", "1999-01-01"]
TOKENS = list(Corpus.from_texts(TEXTS))


def table(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(
        rows
    )
    return text.getvalue()


ROWS = [("id", "time", "text"), *zip(range(5), DATES, TEXTS, strict=True)]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
CONTENTS = {
    "a.csv": table(ROWS),
    "a.tsv": table(ROWS, "\t"),
    "a.jsonl": "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in RECORDS),
    "a.json": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "a.txt": "".join(text.replace("\n", " ") + "\n" for text in TEXTS),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


SAVED_AS = {
    "utf-8": str.encode,
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "gzip without its suffix": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", CONTENTS)
def test_every_format_gives_the_documents_however_it_is_saved(write, name, saved_as):
    path = write(name, SAVED_AS[saved_as](CONTENTS[name]))
    assert list(Corpus.from_files(path)) == TOKENS


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)]
)
def test_compressed_files_are_read_and_cut_ones_refused(write, suffix, module):
    data = module.compress(CONTENTS["a.csv"].encode())
    assert list(Corpus.from_files(write(f"A.CSV.{suffix}", data))) == TOKENS
    with pytest.raises(ValueError, match=r"b\.csv.*cut short"):
        Corpus.from_files(write(f"b.csv.{suffix}", data[:-9]))


@pytest.mark.parametrize(
    "content",
    [
        table(ROWS, ";"),
        table(ROWS, "|"),
        table(ROWS, quoting=csv.QUOTE_ALL),
        'Reviews of 7" records\n' + table(ROWS),
        "sep=;\n" + table(ROWS, ";"),
        "Film reviews\nExported today,,\n\n" + table(ROWS),
        "# a note\n" + table(ROWS[:3]) + "# another\n\n,,\n" + table(ROWS[3:]),
        table(ROWS[:3]) + "\ufeff" + table(ROWS[:1]) + table(ROWS[3:]),
        table([(" Id", " TIME ", "Text "), *ROWS[1:]]),
        table([(*row, "", "") for row in ROWS]),
        table([(*ROWS[0], "", ""), *ROWS[1:]]),
        table([("row\nnumber", *ROWS[0][1:]), *ROWS[1:]]),
        table(ROWS[:3]) + "# a padded note,,\n" + table(ROWS[3:]),
    ],
)
def test_tables_as_spreadsheets_and_people_write_them(write, content):
    corpus = Corpus.from_files(write("a.csv", content), time_column="time")
    assert list(corpus) == TOKENS
    np.testing.assert_array_equal(corpus.times, np.array(DATES, "datetime64[D]"))


def test_positions_read_a_table_without_a_header(write):
    path = write("a.csv", table(ROWS[1:], ";"))
    corpus = Corpus.from_files(path, text_column=2, time_column=0)
    assert list(corpus) == TOKENS
    assert corpus.times.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "texts",
    [['"Great" film', "dull"], ['"Never closed', "b", "c"]],
)
@pytest.mark.parametrize("line", ["{}\t1\n", "1\t{}\n"])
def test_stray_quotes_in_unquoted_tsv_swallow_no_rows(write, texts, line):
    path = write("a.tsv", "".join(map(line.format, ["text", *texts])))
    assert list(Corpus.from_files(path)) == list(Corpus.from_texts(texts))


@pytest.mark.parametrize("between", ["", "\n"])
def test_quotes_that_could_swallow_rows_need_a_choice(write, between):
    path = write("a.tsv", f'id\ttext\n1\t"opens\n{between}2\tb\n3\tcloses"\n')
    with pytest.raises(ValueError, match=r"line 2 could be text.*quoting='none'"):
        Corpus.from_files(path)
    assert list(Corpus.from_files(path, quoting="none")) == [
        ["opens"],
        ["b"],
        ["closes"],
    ]
    assert len(Corpus.from_files(path, quoting="csv")) == 1


def test_a_document_that_starts_like_a_note_is_kept(write):
    texts = ["# Title\nbody", "# 1 film", "// code", "plain"]
    content = table([("text", "label"), *((text, "") for text in texts)])
    path = write("a.csv", content + "# a note\n")
    assert list(Corpus.from_files(path)) == list(Corpus.from_texts(texts))


def test_without_a_header_the_delimiter_is_not_guessed_from_the_prose(write):
    expected = [["hello", "you"], ["bye", "all"]]
    path = write("a.tsv", "Hello, you\nBye, all\n")
    assert list(Corpus.from_files(path, text_column=0)) == expected
    path = write("a.csv", '1,"Hello; you"\n2,"Bye; all"\n')
    assert list(Corpus.from_files(path, text_column=1)) == expected
    path = write("b.csv", "1;Hello, you\n2;Bye, all\n")
    assert list(Corpus.from_files(path, text_column=1, delimiter=";")) == expected
    with pytest.raises(ValueError, match="Pass delimiter"):
        Corpus.from_files(path, text_column=1)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_without_a_header_may_open_with_a_long_document(write, delimiter):
    texts = ['Well, a "line"\n' * 200, "short"]
    path = write("a.csv", table([(text, 1, 2) for text in texts], delimiter))
    corpus = Corpus.from_files(path, text_column=0, delimiter=delimiter)
    assert list(corpus) == list(Corpus.from_texts(texts))


def test_a_cell_may_be_longer_than_the_csv_modules_limit(write):
    path = write("a.csv", table([("id", "text"), (1, "word, " * 50_000)]))
    assert Corpus.from_files(path).n_tokens == 50_000


def test_json_lines_may_hold_strings_token_lists_or_one_other_text_field(write):
    path = write("a.jsonl", '"Plain text"\n\n{"text": ["New York", "x"]}\n')
    assert list(Corpus.from_files(path)) == [["plain", "text"], ["new york", "x"]]
    path = write("b.jsonl", '{"id": 1, "day": "2001-01-01", "body": "Hello"}')
    assert list(Corpus.from_files(path, time_column="day")) == [["hello"]]


def test_a_folder_gives_one_document_a_file_in_sorted_order(write, tmp_path):
    write("in/pos/1990.txt", "Good\nfilm")
    write("in/neg/2001.txt.gz", gzip.compress(b"Bad"))
    write("in/neg/1950.txt", "")
    write("in/.DS_Store", b"\0\0\1")
    write("in/Thumbs.db", b"\0\0\1")
    folder = tmp_path / "in"
    for _ in range(2):  # The second time, the built corpus lies among the texts.
        corpus = Corpus.from_files(
            folder, times=lambda path: path.name[:4], dir=folder / "built"
        )
        assert list(corpus) == [[], ["bad"], ["good", "film"]]
        assert corpus.times.tolist() == [1950, 2001, 1990]
    assert list(Corpus.from_files(f"{folder}/**/*.txt")) == [[], ["good", "film"]]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_back_up_repeats_no_documents(write, tmp_path):
    write("in/a.txt", "a").with_name("loop").symlink_to(tmp_path)
    assert list(Corpus.from_files(tmp_path)) == [["a"]]


def test_a_list_is_read_in_its_order_and_format_overrides_the_guess(write):
    paths = [write("b.txt", "one\ntwo\n"), write("a.txt", "three")]
    assert list(Corpus.from_files(paths)) == [["one", "two"], ["three"]]
    assert list(Corpus.from_files(paths[:1])) == [["one", "two"]]
    corpus = Corpus.from_files(iter(paths), format="lines", times=[3, 1, 2])
    assert list(corpus) == [["one"], ["two"], ["three"]]
    assert corpus.times.tolist() == [3, 1, 2]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_file_is_read_once_so_a_pipe_works(tmp_path):
    path = tmp_path / "pipe.csv"
    os.mkfifo(path)
    data = gzip.compress(CONTENTS["a.csv"].encode())
    writer = threading.Thread(target=path.write_bytes, args=[data], daemon=True)
    writer.start()
    assert list(Corpus.from_files(path)) == TOKENS
    writer.join()


def test_time_format_and_times_beyond_one_batch(write):
    path = write("a.csv", "text,day\na,03/04/2001\n")
    corpus = Corpus.from_files(path, time_column="day", time_format="%d/%m/%Y")
    assert corpus.times == [np.datetime64("2001-04-03")]
    content = "text,t\n" + "a,1990\n" * 17_000
    corpus = Corpus.from_files(write("b.csv", content + "a,1.5"), time_column="t")
    assert corpus.times.tolist() == [1990] * 17_000 + [1.5]
    with pytest.raises(ValueError, match=r"line 17002 of .*numbers throughout"):
        Corpus.from_files(write("c.csv", content + "a,2001-01-01"), time_column="t")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "id,body\n1,a\n", {}, r"\['id', 'body'\].*text_column"),
        ("a.csv", "id,kind,body\n1,,a\n2,text,b\n", {}, "no column is named 'text'"),
        ("a.csv", "text,text\na,b\n", {}, "2 columns are named"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", {}, "line 3 has 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', {}, "line 2 has a double quote"),
        ("a.csv", 'id,text\n1,"a" b\n', {}, r"line 2 has a double.*quoting='none'"),
        ("a.jsonl", '{"data": {"text": "a"}}', {}, "as in 'data.text'"),
        ("a.csv", "id,text,y\n1,broken\nline, here,0\n", {}, "line 2 has 2 cells"),
        ("a.csv", 'id,body\n1,"a\n\nb,text\nc,d"\n', {}, "no column is named 'text'"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.csv", "a,b\n", {"text_column": 2}, "not among the columns 0 to 1"),
        ("a.csv", "text\na\n", {"time_column": "t"}, "time_column='t' is not among"),
        ("a.csv", "text,t\na,1\nb,\n", {"time_column": "t"}, "line 3 .* missing"),
        ("{0}.csv", "text,t\na,3/4/2001", {"time_column": "t"}, "line 2 .*time_format"),
        ("a.csv", "text,t\na,1", {"time_column": "t", "time_format": "%Y"}, "line 2"),
        ("a.csv", "text\na", {"delimiter": "ab"}, "delimiter must be one"),
        ("a.csv", "text\na", {"times": [1], "time_column": "t"}, "not both"),
        ("a.csv", b"PK\x03\x04....", {}, "workbook"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "line 2 is not JSON"),
        ("a.jsonl", '{"text": null}', {}, "line 1 has null"),
        ("a.jsonl", '{"text": "a"}\n{"id": "b"}', {}, "line 2 has no field 'text'"),
        ("a.jsonl", '{"id": "b"}\n{"text": "a"}', {}, "first record lacks"),
        ("a.jsonl", '{"a": "x", "b": "y"}', {}, r"\['a', 'b'\].*text_column"),
        ("a.jsonl", '{"id": "a", "body": null}', {}, r"\['id', 'body'\].*text_column"),
        ("a.jsonl", '{"id": "a"}\n{"id": "b", "body": "c"}', {}, "'body'.*first"),
        ("a.json", '{"name": "a", "data": [{"text": "b"}]}', {}, "no field 'text'"),
        ("a.json", '[{"text": "a"}, 3]', {}, "item 2 is not an object"),
        ("a.txt", "", {}, "no documents"),
        ("a.txt", "a\nb", {"times": [1]}, "1 entries for 2 documents"),
        ("a.txt", "a", {"text_column": "text"}, "format='csv'"),
        ("a.txt", "a", {"format": "xml"}, "format must be"),
        ("a.txt", "a", {"encoding": "hex"}, "not a text encoding"),
        ("a.txt", "é\n".encode() + b"\xe9", {}, "line 2 is not utf-8"),
        ("a.txt", b"caf\xe9\n" + "“a”".encode(), {}, "line 1 is not utf-8"),
        ("a.txt", "some text here and more\nb\0", {}, "line 2 holds a NUL"),
    ],
)
def test_bad_files_are_refused_by_cause(
    write, tmp_path, name, content, options, message
):
    with pytest.raises(ValueError, match=message):
        Corpus.from_files(write(name, content), dir=tmp_path / "built", **options)
    assert not (tmp_path / "built").exists()


def test_bad_paths_are_refused_by_cause(write, tmp_path):
    with pytest.raises(ValueError, match="holds no files"):
        Corpus.from_files(tmp_path)
    with pytest.raises(FileNotFoundError, match="from_texts"):
        Corpus.from_files(["This is a text, not a path. " * 50])
    with pytest.raises(TypeError, match="open file"):
        Corpus.from_files(io.StringIO("a"))
    write("a.txt", "a"), write("labels.csv", "a")
    with pytest.raises(ValueError, match=r"several kinds.*labels\.csv"):
        Corpus.from_files(tmp_path)
    Corpus.from_texts(["a"], dir=tmp_path / "saved")
    with pytest.raises(ValueError, match=r"Corpus\.load"):
        Corpus.from_files(tmp_path / "saved")


def test_an_empty_file_among_others_is_named(write):
    paths = [write("a.jsonl", '"a"'), write("failed.jsonl", "")]
    with pytest.warns(UserWarning, match="failed.jsonl"):
        assert len(Corpus.from_files(paths)) == 1


def test_building_into_a_folder_holds_only_a_part_of_the_tokens(write, tmp_path):
    path = write("a.txt", ("a b c d " * 5000 + "\n") * 50)
    tracemalloc.start()
    try:
        corpus = Corpus.from_files([path] * 20, format="lines", dir=tmp_path / "built")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert corpus.n_tokens == 20_000_000
    assert corpus[-1] == corpus[0] == ["a", "b", "c", "d"] * 5000
    assert peak < corpus.n_tokens * 4 / 2


@pytest.mark.parametrize("delimiter", ",;\t")
def test_whatever_the_csv_module_writes_is_read_back(write, delimiter):
    rng = random.Random(0)
    # Tabs within a cell of several lines could make each line pass for a row.
    characters = 'ab é,;\t|"\n#'.replace("\t", "" if delimiter == "\t" else "\t")
    for _ in range(150):
        texts = [
            "x" + "".join(rng.choices(characters, k=rng.randrange(12)))
            for _ in range(rng.randrange(1, 6))
        ]
        rows = [("id", "text", "label"), *((1, text, 0) for text in texts)]
        path = write("a.csv", table(rows, delimiter))
        corpus = Corpus.from_files(path, tokenizer=lambda text: [text])
        assert list(corpus) == [[text] for text in texts]


@pytest.mark.parametrize("name", CONTENTS)
def test_mangled_files_are_read_or_refused_by_name(write, name):
    rng = random.Random(name)
    options = {
        "tokenizer": str.split,
        "time_column": None if name == "a.txt" else "time",
    }
    messages = []
    for _ in range(200 * int(os.environ.get("SKPRIOR_FUZZ", "1"))):
        data = bytearray(rng.choice(list(SAVED_AS.values()))(CONTENTS[name]))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(data) + 1)
            new = rng.choice(
                [rng.randbytes(1), b"", *(c.encode() for c in '",\t\n[{9')]
            )
            data[at : at + rng.choice([0, 1, 1, 5, 100])] = new
        try:
            Corpus.from_files(write(name, bytes(data)), **options)
        except ValueError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if name not in message] == []


@pytest.mark.parametrize("other", ["CAFÉ", "café.", "cafe\u0301", "ｃａｆé"])
def test_categories_that_look_alike_are_refused(write, other):
    path = write("a.csv", f"text,place\na,café\nb,{other}\nc,bar\n")
    with pytest.raises(ValueError, match=f"'{other}'.* differ only"):
        Corpus.from_files(path, category_column="place")


def test_blank_lines_at_the_end_are_pointed_out(write):
    with pytest.warns(UserWarning, match="ends in blank lines"):
        assert list(Corpus.from_files(write("a.txt", "a\n\n"))) == [["a"], []]


def test_coded_dates_in_a_file_become_dates(write):
    for time in 20010403, 986256000000:
        path = write("a.jsonl", json.dumps({"text": "a", "t": time}))
        assert Corpus.from_files(path, time_column="t").times == np.datetime64(DATES[0])
    with pytest.raises(ValueError, match="serials"):
        Corpus.from_files(write("a.csv", "text,t\na,36984"), time_column="t")


def test_named_zones_are_applied(write):
    options = {"time_column": "t", "time_format": "%b %d %H:%M %Z %Y"}
    path = write("a.csv", "text,t\na,Apr 06 22:10 PDT 2009\nb,Dec 06 10:10 GMT 2009")
    times = np.array(["2009-04-07T05:10", "2009-12-06T10:10"], "M8[us]")
    np.testing.assert_array_equal(Corpus.from_files(path, **options).times, times)
    with pytest.raises(ValueError, match=r"line 2 .* none of the zones"):
        Corpus.from_files(write("a.csv", "text,t\na,Apr 06 22:10 IST 2009"), **options)


def test_exports_of_annotation_tools(write):
    path = write("a.train", "__label__x __label__y A day\nno label __label__z\n")
    assert list(Corpus.from_files(path)) == [["a", "day"], ["no", "label"]]
    tasks = [
        {"data": {"text": text}, "label": [text], "notes": [{"by": "ann"}], "a.b": "c"}
        for text in "xy"
    ]
    path = write("a.json", json.dumps(tasks))
    for column, wanted in [("label", "xy"), ("notes.0.by", ["ann"] * 2), ("a.b", "cc")]:
        corpus = Corpus.from_files(
            path, text_column="data.text", category_column=column
        )
        assert (list(corpus), list(corpus.categories)) == ([["x"], ["y"]], list(wanted))

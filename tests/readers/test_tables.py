"""Whatever pandas, polars and csv write gives the same rows back."""

import csv
import json
import random
import sys
import tracemalloc
import warnings

import pandas as pd
import pytest

from skprior import Corpus

pytestmark = pytest.mark.filterwarnings("error")

PIECES = [*'ab ,,;|\t\t""\n\n#\'\\é東😀', "\r\n", "\rx", "text", "NA", "# ", "\u2028"]


def read(path, format="csv", **options):
    """Give the documents as they stand in the file, and their categories."""
    documents = []
    keep = lambda text: documents.append(text) or []  # noqa: E731
    corpus = Corpus.from_files(path, format=format, tokenizer=keep, **options)
    return documents, None if corpus.categories is None else list(corpus.categories)


def with_csv(table, path, delimiter, rng):
    with open(path, "w", encoding="utf-8", newline="") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([table, *zip(*table.values(), strict=True)])


def with_pandas(table, path, delimiter, rng):
    pd.DataFrame(table).to_csv(path, sep=delimiter, index=rng.random() < 0.5)


def with_polars(table, path, delimiter, rng):
    pytest.importorskip("polars").DataFrame(table).write_csv(path, separator=delimiter)


def awkward_table(rng):
    n_rows = rng.randrange(1, 6)
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(9))) for _ in range(n_rows)]
    others = [("id", list(range(n_rows))), ("party", rng.choices("xy", k=n_rows))]
    columns = [("text", texts), *others[: rng.randrange(3)]]
    return dict(rng.sample(columns, len(columns)))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("writer", [with_csv, with_pandas, with_polars])
def test_delimited_files_round_trip(tmp_path, writer, delimiter):
    rng = random.Random(0)
    path = tmp_path / ("a.tsv" if delimiter == "\t" else "a.csv")
    for _ in range(80):
        writer(table := awkward_table(rng), path, delimiter, rng)
        column = "party" if "party" in table else None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(are NA|Two lines were read as one)")
            found = read(path, category_column=column)
        assert found == (table["text"], table.get("party")), path.read_bytes()


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_json_from_pandas_round_trips(tmp_path, orient):
    rng = random.Random(0)
    for indent in [0, 2] * 10:
        table = awkward_table(rng)
        pd.DataFrame(table).to_json(tmp_path / "a", orient=orient, indent=indent)
        assert read(tmp_path / "a", "jsonl")[0] == table["text"]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_workbooks_and_parquet(tmp_path, suffix, monkeypatch):
    module, extra = ("pyarrow.parquet", "parquet")
    if suffix == "xlsx":
        module, extra = "python_calamine", "excel"
    pytest.importorskip(module)
    texts = ['One, "two"\nthree', "", "Café"]
    days = pd.to_datetime(["2001-04-03", "2002-01-01", "1999-12-31"])
    frame = pd.DataFrame({"Text": texts, "day": days, "year": days.year})
    path = tmp_path / f"a.{suffix}"
    frame.to_excel(path) if suffix == "xlsx" else frame.to_parquet(path)
    corpus = Corpus.from_files(path, time_column="day")
    assert list(corpus) == list(Corpus.from_texts(texts))
    assert corpus.times.tolist() == list(days.date)
    assert Corpus.from_files(path, time_column="year").times.tolist() == list(days.year)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"skprior\[{extra}\]"):
        Corpus.from_files(path)


def test_a_second_sheet_is_reported_and_can_be_chosen(tmp_path):
    pytest.importorskip("python_calamine")
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for name in ["old", "new"]:
            pd.DataFrame({"text": [name]}).to_excel(book, sheet_name=name)
    with pytest.warns(UserWarning, match="sheet="):
        assert read(path, "excel")[0] == ["old"]
    assert read(path, "excel", sheet="new")[0] == ["new"]


@pytest.mark.parametrize(
    ("content", "documents", "quoted"),
    [
        ('id\ttext\n1\t"a\n2\tb"\n', ["a\n2\tb"], ["a\n2\tb"]),
        ("id,text\n1,a\n,\n", ["a"], ["a", ""]),
        ("text\na\n\nb\n", ["a", "b"], ["a", "", "b"]),
        ("text\n\na\n\n", ["a"], ["", "a", ""]),
        ('"id","text"\n1,NA\n', ["NA"], ["NA"]),
        ("id,text\n1,#NAME?\n", ["#NAME?"], ["#NAME?"]),
    ],
)
def test_quoting_settles_two_readings(tmp_path, content, documents, quoted):
    (path := tmp_path / "a.csv").write_bytes(content.encode())
    with pytest.warns(UserWarning, match="quoting="):
        assert read(path)[0] == documents
    assert read(path, quoting="csv")[0] == quoted


def test_rows_as_a_person_sees_them(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"id,text,note\n1,a\n2,b\rc,x\n3\n")
    assert read(path)[0] == ["a", "b\rc", ""]
    path.write_bytes(b'The "top" films\nid,text\n1, "a, b"\n2, c "d"\n')
    assert read(path)[0] == ["a, b", 'c "d"']
    path.write_bytes(b"text,note\na\nb,x\n")
    with pytest.warns(UserWarning, match="lack cells from line 2"):
        assert read(path)[0] == ["a", "b"]
    path.write_bytes(b"a\rb\nc\n")
    assert read(path, "lines")[0] == ["a\rb", "c"]
    path.write_bytes(b'{\n "text": "a"\n}\n{\n "text": "b"\n}')
    assert read(path, "jsonl")[0] == ["a", "b"]
    path.write_bytes("BMW’s façade".encode())
    assert read(path, "text")[0] == ["BMW’s façade"]


def test_a_json_array_is_streamed_and_checked_to_its_end(tmp_path):
    path, content = tmp_path / "a.json", json.dumps([{"text": "ab " * 999}] * 3000)
    path.write_text(content)
    tracemalloc.start()
    try:
        corpus = Corpus.from_files(path, tokenizer=lambda text: [str(len(text))])
        assert list(corpus) == [["2997"]] * 3000
        assert tracemalloc.get_traced_memory()[1] < len(content) / 4
    finally:
        tracemalloc.stop()
    path.write_text(content[:-1])
    with pytest.raises(ValueError, match="not JSON"):
        read(path, "jsonl")


@pytest.mark.parametrize(
    "headers",
    [
        'id,Q1\nNumber,"How,\nthen?"\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n',
        "ResponseId,Q1\nResponse ID,How was it?\n",
        "Respondent ID,Q1\n,Open-Ended Response\n",
    ],
)
def test_the_further_headers_of_a_survey_are_no_documents(tmp_path, headers):
    (path := tmp_path / "a.csv").write_text(headers + "1,fine\n2,dull\n")
    assert read(path, text_column="Q1")[0] == ["fine", "dull"]
    assert len(read(path, text_column="Q1", quoting="csv")[0]) > 2

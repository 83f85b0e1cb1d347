"""A sheet gives the rows that a person sees in it."""

import tracemalloc
import warnings
import zipfile

import openpyxl
import pytest

from skprior import Corpus
from skprior._readers.workbooks import _UNCOMPUTED
from skprior.anchors import read_anchors

calamine = pytest.importorskip("python_calamine")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GOOD_BAD = {"a": {"positive": ["good"], "negative": ["bad"]}}


@pytest.fixture
def save(tmp_path):
    def save(*sheets, merged=(), hidden=(), hidden_rows=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for at, rows in enumerate(sheets):
            sheet = book.create_sheet(f"R&D {at}")
            sheet.sheet_state = "hidden" if at in hidden else "visible"
            for row in rows:
                sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
        for number in hidden_rows:
            sheet.row_dimensions[number].hidden = True
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_positions_count_from_column_a(save):
    path = save([[], [None, "good", 1], [None, "bad", -1]])
    corpus = Corpus.from_files(path, text_column=1, time_column=2)
    assert (list(corpus), corpus.times.tolist()) == ([["good"], ["bad"]], [1, -1])
    assert read_anchors(path, columns={"word": 1, "score": 2}) == GOOD_BAD
    assert read_anchors(path) == GOOD_BAD


def test_a_merged_cell_belongs_to_each_of_its_rows(save):
    rows = [["Speeches"], ["party", "text"], ["left", "a"], [None, "b"], ["right", "c"]]
    path = save(rows, merged=["A1:B1", "A3:A4", "A5:A9"])
    corpus = Corpus.from_files(path, category_column="party")
    assert corpus.categories.tolist() == ["left", "left", "right"]
    rows = [["pole", "word"], ["pos", "good"], [None, "fine"], ["neg", "bad"]]
    poles = read_anchors(save(rows, merged=["A2:A3"]))["a"]
    assert poles == {"positive": ["good", "fine"], "negative": ["bad"]}


def test_norms_under_merged_headers(save):
    rows = [["Word", "VAL"], [None, "SD", "M"], ["good", 1, 8], ["bad", 6, 2]]
    path = save(rows, merged=["A1:A2", "B1:C1"])
    assert read_anchors(path, columns={"score": "VAL"}, midpoint=5) == GOOD_BAD


@pytest.mark.parametrize("cell", ["#NAME?", "#N/A", "=) a fine day"])
def test_a_cell_whose_text_is_lost_is_named(save, cell):
    path = save([["other"]], [["id", "text"], [1, "a"], [2, cell]], hidden=[0])
    with pytest.raises(ValueError, match="line 3 holds an error or a formula"):
        Corpus.from_files(path)
    assert list(Corpus.from_files(path, text_column="id")) == [["1"], ["2"]]
    assert len(Corpus.from_files(path, sheet=0, text_column=0)) == 1
    with pytest.raises(ValueError, match="line 3 holds an error or a formula"):
        read_anchors(save([["pos", "neg"], ["good", "bad"], [cell]]))


def test_a_stray_cell_costs_little_memory_or_is_refused(save):
    def with_stray(cell):
        book = openpyxl.load_workbook(path := save([["text"], *[["a"]] * 30]))
        book.active[cell] = " "
        book.save(path)
        return path

    for path in map(with_stray, ["XFD1", "A5000"]):
        tracemalloc.start()
        try:
            assert list(Corpus.from_files(path)) == [["a"]] * 30
            assert tracemalloc.get_traced_memory()[1] < 3e6
        finally:
            tracemalloc.stop()
    with pytest.raises(ValueError, match=r"row 1,048,576 and column 16,384.*stray"):
        Corpus.from_files(with_stray("XFD1048576"))


def test_a_formula_with_a_value_is_not_lost():
    cells = (
        b'<c r="A1"><f>1+1</f><v>2</v></c><c r="B1" t="str"><f>""</f><v></v></c>'
        b'<c r="C1" s="1"/><c r="D1"><f t="shared" si="0"/><v>1</v></c>'
        b'<c r="E1" s="1"><f t="shared" si="0"/></c>'
    )
    assert _UNCOMPUTED.findall(cells) == [(b"E", b"1")]


def test_hidden_sheets_are_read_only_on_request(save):
    path = save(*([["text"], [word]] for word in "abc"), hidden=[0, 2])
    assert list(Corpus.from_files(path)) == [["b"]]
    assert list(Corpus.from_files(path, sheet=2)) == [["c"]]


def test_hidden_rows_are_read_and_named(save):
    path = save([["text"], ["a"], ["b"]], hidden_rows=[3])
    with pytest.warns(UserWarning, match="filtered out were read too: 3"):
        assert list(Corpus.from_files(path)) == [["a"], ["b"]]


@pytest.mark.parametrize("read", [Corpus.from_files, read_anchors])
def test_an_error_on_a_cover_sheet_names_the_other_sheets(save, read):
    with pytest.raises(ValueError, match=r"'R&D 1'.*sheet="):
        read(save([["Collected in spring"]], [["text"], ["a"]]))


def test_a_position_left_of_the_table_is_refused(save):
    path = save([[None, "good", "bad"]])
    with pytest.raises(ValueError, match=r"position 0 is empty.*anything is 1"):
        Corpus.from_files(path, text_column=0)
    with pytest.raises(ValueError, match="position 0 is empty"):
        read_anchors(path, columns={"positive": 0, "negative": 1})


def test_a_name_merged_over_two_header_rows_is_no_document(save):
    rows = [["text", "party", "vote"], [None, None, "yes", "no"], ["a", "left", 1, 0]]
    path = save(rows, merged=["A1:A2", "B1:B2", "C1:D1"])
    with pytest.warns(UserWarning, match="headers from line 2"):
        corpus = Corpus.from_files(path, category_column="party")
    assert (list(corpus), corpus.categories.tolist()) == ([["a"]], ["left"])


def test_an_open_document_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p>'
    cell += "</table:table-cell>"
    row = "<table:table-row>{}</table:table-row>".format
    table = "".join(
        row("".join(map(cell.format, cells)))
        for cells in [["positive", "negative"], ["good", "bad"]]
    )
    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    padding = (
        f'<table:table-row table:number-rows-repeated="900">{gap}</table:table-row>'
    )

    def save(rows):
        with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest/>")
            file.writestr(
                "content.xml", f'<table:table table:name="a">{rows}</table:table>'
            )
        return path

    assert read_anchors(path := save(table + padding)) == GOOD_BAD
    assert list(Corpus.from_files(path, text_column="negative")) == [["bad"]]
    with pytest.raises(ValueError, match=r"row 903 and column 16,001.*stray"):
        read_anchors(save(table + padding + row(gap + cell.format(" "))))


@pytest.mark.filterwarnings("error")
def test_a_deprecation_is_no_fault_of_the_file_or_of_a_test(save, monkeypatch):
    load = calamine.load_workbook

    def load_and_warn(file):
        warnings.warn("going away", FutureWarning, stacklevel=1)
        return load(file)

    monkeypatch.setattr(calamine, "load_workbook", load_and_warn)
    path = save([["text"], ["a"]], [["text"], ["b"]])
    with pytest.warns(UserWarning, match="sheet=") as caught:
        assert list(Corpus.from_files(path)) == [["a"]]
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        assert list(Corpus.from_files(path, sheet=1)) == [["b"]]
    with (
        warnings.catch_warnings(action="error", category=FutureWarning),
        pytest.raises(FutureWarning),
    ):
        Corpus.from_files(path, sheet=1)

"""Read dictionaries that are no tables: LIWC, MPQA, WordStat and the like."""

import re
from collections import defaultdict

from skprior._text.quoting import name_words

from ._categories import Contents, Path, split_label
from ._entries import clean_word, pole_named
from ._rows import COMMENT, is_rating

Lines = list[tuple[str, str]]  # Each line's place and text.

_GAP = " \t,;\xa0"
# "like (02 134)125/464" or "kind <of>131/125": the category depends on the neighbours.
_CONDITION = re.compile(r"(?<=\s)(\([\d ]+\)|<[^<>]*>)\d+(/\d+)?")
_WEIGHT = re.compile(r"(?<=\S) \([\d.]+\)$")
_SYNSET = re.compile(r"[anrsv]\W+\d+\W+([\d.]+)\W+([\d.]+)\W+((?:\S+?#\d+[ \xa0]?)+)")
_HEADINGS = [r"\+([^\W\d][^#,;\t]*)(?:#\w+)?()", r"\[(.+)\]()"]
_HEADINGS += [r"([^:=,;\t]+)[:=](.*)"]
_HEADINGS += [r"(?i)((?:posi|nega)tive(?: words)?)(?: <?[-–] |$)(.*)"]
# A bullet, a number, or the quotes and brackets of a list in Python or R.
_ITEM = re.compile(r"""(?:[-*•] +|\d+[.)] +|c?\((?=["']))?(?:(["'])(.+)\1\)?|(.*))""")


def read_layout(text: list[str], suffix: str, contents: Contents) -> bool:
    """Read the file if it has one of these layouts, and tell whether it has."""
    lines = [
        (f"line {number}", line.rstrip(_GAP))
        for number, line in enumerate(text, 1)
        if (bare := line.strip(_GAP)) and not COMMENT.match(bare) and line[:2] != "; "
    ]
    plain = [line.strip() for _, line in lines]
    if suffix == ".dic" or plain.count("%") >= 2:
        if plain.count("%") < 2:
            raise ValueError(
                "LIWC lists its categories between two '%' lines. If it is a table, "
                "pass delimiter= and columns=."
            )
        _read_liwc(lines[plain.index("%") + 1 :], contents)
    elif any(re.search(r"\bword1=.* priorpolarity=", line) for line in plain[:100]):
        for where, line in lines:
            fields = dict(re.findall(r"(\w+)=(\S+)", line))
            if not {"word1", "priorpolarity"} <= fields.keys():
                raise ValueError(f"{where} lacks MPQA's word1= or priorpolarity=.")
            pole = re.sub("^(weak|strong)", "", fields["priorpolarity"])
            contents.add((pole,), fields["word1"] + "#1", where)  # A line is one sense.
    elif any(map(_SYNSET.match, plain[:100])):
        _read_sentiwordnet(lines, contents)
    elif any(re.search(r"[,;|\t] *[-+]?\.?\d", line) for line in plain[-3:]):
        return False
    elif any(line[0].isspace() and _WEIGHT.search(line) for _, line in lines):
        _read_wordstat(lines, contents)
    else:
        return _read_headed(lines, contents)
    return True


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(_GAP))


def _read_liwc(lines: Lines, contents: Contents) -> None:
    """Read numbered categories, a % line, and words with their categories' numbers."""
    end = [line.strip() for _, line in lines].index("%")
    names: dict[int, list[str]] = {}  # Each category's name, after those above it.
    above: dict[int, str] = {}
    for where, line in lines[:end]:
        match = re.fullmatch(rf"(\d{{1,9}})[{_GAP}]+(.+)", line.lstrip(_GAP))
        if not match:
            raise ValueError(f"{where}: {line[:60]!r} is no category like '1 posemo'.")
        # LIWC2015 follows each name with a description in brackets.
        name = clean_word(re.split(r"\t|(?<=\S) +\(", match[2])[0], where)
        above = {at: n for at, n in above.items() if at < _indent(line)}
        if pole_named(name):  # One pole lies in no other, however it is indented.
            above = {at: n for at, n in above.items() if not pole_named(n)}
        above[_indent(line)] = name
        if names.setdefault(int(match[1]), list(above.values()))[-1] != name:
            raise ValueError(f"{where}: category {match[1]} is defined twice.")
        contents.lists.setdefault((name,), [])
    conditional = []
    for where, line in [(w, line) for w, line in lines[end:] if line.strip() != "%"]:
        line, n_conditions = _CONDITION.subn("", line.strip())
        # Where tabs part the cells, the number in "catch 22<tab>5" is no code.
        start = r"[ ,;\xa0]*\t" if "\t" in line.rstrip(_GAP) else f"[{_GAP}]"
        entry = re.fullmatch(rf"(.*?\S){start}((?:[{_GAP}]|\b\d{{1,9}}\b)*)", line)
        word, codes = (entry[1], re.findall(r"\d+", entry[2])) if entry else (line, [])
        if n_conditions or re.search(r"\([\w ]+\)", word):
            conditional.append(word)
        elif not codes or not names.keys() >= set(map(int, codes)):
            raise ValueError(
                f"{where}: {line[:60]!r} must be a word followed by numbers of "
                f"categories ({name_words(names)})."
            )
        else:
            for name in {name for code in codes for name in names[int(code)]}:
                contents.add((name,), word, where)
    contents.leave_out("as they depend on their neighbours", conditional)


def _read_sentiwordnet(lines: Lines, contents: Contents) -> None:
    """Give each word the mean of its senses' scores, weighting the nth by 1 / n."""
    sums, weights = defaultdict[str, float](float), defaultdict[str, float](float)
    for where, line in lines:
        if not (synset := _SYNSET.match(line)):
            raise ValueError(f"{where} is not a row of SentiWordNet; correct it.")
        for word, rank in re.findall(r"(\S+)#0*(\d+)", synset[3]):
            sums[word] += (float(synset[1]) - float(synset[2])) / max(int(rank), 1)
            weights[word] += 1 / max(int(rank), 1)
    # Most of the language scores 0, and would all be held there as neutral.
    contents.scores[()] = [(w, sums[w] / weights[w]) for w in sums if sums[w]]


def _read_wordstat(lines: Lines, contents: Contents) -> None:
    """Read indented categories, whose entries end in a weight such as "(1)"."""
    above: dict[int, str] = {}
    rules = []
    for (where, line), (_, below) in zip(lines, [*lines[1:], ("", "")], strict=True):
        above = {at: name for at, name in above.items() if at < _indent(line)}
        entry, has_weight = _WEIGHT.subn("", line.strip())
        if entry.startswith("@"):
            rules.append(entry)
        elif not has_weight and (not above or _indent(below) > _indent(line)):
            above[_indent(line)] = entry
        else:
            contents.add(tuple(above.values()), entry, where)
    contents.leave_out("as they are WordStat's rules", rules)


def _read_headed(lines: Lines, contents: Contents) -> bool:
    """Read words after Lexicoder's "+name", or "[name]", "name:" or a pole's name."""
    for style in _HEADINGS:
        found = [re.fullmatch(style, line.strip()) for _, line in lines]
        names = [heading[1] for heading in found if heading]
        poles = {parts[1] for parts in map(split_label, names) if parts}
        is_sure = len(poles) > 1 and ":=" in style  # It may stand below a title.
        # "sport: game, coach" lists a category's words, but "game: sport" may not.
        rests = [heading[2].strip() for heading in found if heading]
        is_sure |= ":=" in style and any(found[:1]) and _are_lists(rests)
        if is_sure or (any(found[:1]) and (len(poles) > 1 or style in _HEADINGS[:2])):
            break
    else:
        return False
    path: Path = ("(title)",)
    for (where, line), heading in zip(lines, found, strict=True):
        path = (clean_word(heading[1], where),) if heading else path
        words = re.sub(" ; .*", "", heading[2] if heading else line)
        for word in filter(str.strip, re.split("[,;\t]", words)):
            contents.add(path, _ITEM.sub(r"\2\3", word.strip(" []")).strip('"'), where)
    return True


def _are_lists(texts: list[str]) -> bool:
    has_list = any(not text or "," in text for text in texts)
    return len(texts) > 1 and has_list and not any(map(is_rating, texts))

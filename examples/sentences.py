"""Write sentences.csv, 23,703 sentences that people have rated, to the current folder.

The ratings are Hutto and Gilbert's (2014), from -4 to 4, each a mean over at least 20
raters. They come with the source archive of vaderSentiment, under its MIT licence, but
not with its wheel. pip downloads that archive and does not install it.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

ARCHIVE = "vaderSentiment-3.3.2/additional_resources/hutto_ICWSM_2014.tar.gz"
SOURCES = {
    "editorial": "nytEditorialSnippets",
    "film review": "movieReviewSnippets",
    "product review": "amazonReviewSnippets",
    "tweet": "tweets",
}


def read_source(archive, source):
    file = archive.extractfile(f"hutto_ICWSM_2014/{SOURCES[source]}_GroundTruth.txt")
    rows = pd.read_table(file, names=["id", "rating", "text"], quoting=3)
    # 12_3 is the third sentence of article 12. Film sentences name no review.
    article = source + " " + rows["id"].astype(str).str.split("_").str[0]
    return rows.assign(source=source, article=article)


def fetch():
    """Give the file's path, after downloading the sentences if it is missing."""
    path = Path("sentences.csv")
    if path.exists():
        return path
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
        subprocess.check_call(
            [*pip, "--no-binary", "vaderSentiment", "vaderSentiment==3.3.2"]
        )
        with (
            tarfile.open(next(Path(folder).iterdir())) as package,
            tarfile.open(fileobj=package.extractfile(ARCHIVE)) as archive,
        ):
            rows = pd.concat([read_source(archive, source) for source in SOURCES])
    rows[["text", "source", "article", "rating"]].to_csv(path, index=False)
    return path


if __name__ == "__main__":
    print(fetch())

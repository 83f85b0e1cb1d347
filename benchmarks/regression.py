"""skprior.stats.regress beside its peers, and on the whole road from text to table.

    python -m benchmarks.regression peers|small|rare|road|clusters|speed [--draws N]

peers     equality with statsmodels; coverage and width beside ppi-python
small     coverage with few coded rows or few groups, simulated
rare      coverage of a small category's share of a rare 0/1 code, simulated
road      draw a sample to code, fit ConceptScorer, regress, compare with all ratings
clusters  the road's hardest part alone: thirteen outlets, in clusters
speed     a million rows with 50 terms
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from numpy.random import Generator
from numpy.typing import NDArray

import skprior
from benchmarks._data import load_records
from benchmarks._measure import added_memory, print_table
from skprior._stats.intervals import Table
from skprior.stats import regress

N_CODED = 300
# A smaller source would often have no coded document, which regress refuses.
SMALLEST_SOURCE = 200
CLUSTERS = {"whole clusters": "small", "rows in clusters": "large"}
DESIGNS = ("random", "unequal", *CLUSTERS)
ANCHORS = {
    "ecosent_nl": (
        "winst groei herstel stijgt goed beter hoger",
        "verlies crisis failliet daalt slecht zorgen lager",
    ),
    "emobank": (
        "good happy love wonderful great best beautiful",
        "bad sad hate terrible killed worst fear",
    ),
    "fomc_rated": (
        "tightening firming raise rising strong inflationary pressures",
        "easing accommodative lower declining weak slack unemployment",
    ),
}


def load_rated(name: str) -> pd.DataFrame:
    """Give the documents, with a small and a large natural unit for each.

    Small: an outlet's headlines of one day, or five sentences that follow each other.
    Large: a day, a year, or fifty sentences that follow each other.
    """
    frame = pd.DataFrame(load_records(name))
    sizes = frame.groupby("group")["group"].transform("size")
    frame = frame[sizes >= SMALLEST_SOURCE].reset_index(drop=True)
    if name == "ecosent_nl":
        small, large = [frame["date"]], [frame["date"]]
    elif name == "fomc_rated":
        place = frame.groupby(["group", "year"]).cumcount()
        small, large = [frame["year"], place // 5], [frame["year"]]
    else:
        place = frame.groupby("group").cumcount()
        small, large = [place // 5], [frame["group"], place // 50]
    frame["small"] = frame.groupby([frame["group"], *small]).ngroup()
    frame["large"] = frame.groupby(large).ngroup()
    return frame


def covers(table: Table, truth: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give 1 or 0 for each term, or NaN if it has no interval."""
    inside = (table["low"] <= truth) & (truth <= table["high"])
    return np.where(np.isnan(table["low"]), np.nan, inside)


def span(covered: list[NDArray[np.float64]]) -> str:
    by_term = np.nanmean(covered, axis=0)
    return f"{by_term.mean():.3f} ({by_term.min():.3f} to {by_term.max():.3f})"


def peers(n_draws: int) -> None:
    frame, formula, rows = load_rated("fomc_rated"), "rating ~ group * center(year)", []
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": frame["year"]}}
    for groups, options in (None, {"cov_type": "HC1"}), ("year", clustered):
        table = regress(formula, frame, groups=groups)
        fit = smf.ols(formula, frame).fit(**options)
        gaps = (
            np.abs(table[ours] / theirs[table["term"]] - 1).max()
            for ours, theirs in [("estimate", fit.params), ("std", fit.bse)]
        )
        rows.append([options["cov_type"], *(f"{gap:.0e}" for gap in gaps)])
    print_table(
        "Largest relative gap to statsmodels", ["errors", "estimate", "std"], rows
    )

    chatgpt, emobank = frame.dropna(subset="chatgpt"), load_rated("emobank")
    noise = np.random.default_rng(0).normal(0, emobank["rating"].std(), len(emobank))
    biased = emobank["rating"] + 0.75 * noise + 0.1 * (emobank["group"] == "fiction")
    scored = {
        "fomc_rated, ChatGPT's labels": chatgpt.assign(score=chatgpt["chatgpt"]),
        "emobank, biased rating": emobank.assign(score=biased),
        "emobank, noise": emobank.assign(score=3 + noise),
    }
    print_table(
        f"Beside ppi-python: {N_CODED} coded of 4,000, {n_draws} draws",
        ["score", "coverage", "ppi's", "width / ppi's", "gap in std", "rmse / ppi's"],
        ([name, *beside_ppi(people, n_draws)] for name, people in scored.items()),
    )


def beside_ppi(people: pd.DataFrame, n_draws: int) -> list[Any]:
    from ppi_py import ppi_ols_ci

    random, found = np.random.default_rng(0), []
    people = people[["group", "rating", "score"]]
    truth = regress("rating ~ group", people)["estimate"]
    for _ in range(n_draws):
        frame = people.sample(
            4000, replace=True, random_state=random, ignore_index=True
        )
        ours = regress(
            "score ~ group", frame, coded=frame["rating"].where(frame.index < N_CODED)
        )
        design = pd.get_dummies(frame["group"]).to_numpy(float, copy=True)
        design[:, 0] = 1
        (X, X_rest), (y, _), (s, s_rest) = (
            np.split(np.asarray(values, dtype=float), [N_CODED])
            for values in (design, frame["rating"], frame["score"])
        )
        low, high = ppi_ols_ci(X, y, s, X_rest, s_rest, alpha=0.05)
        found.append((ours, {"low": low, "high": high, "estimate": (low + high) / 2}))
    ours, theirs = (
        {key: np.array([t[key] for t in tables]) for key in tables[0]}
        for tables in zip(*found, strict=True)
    )
    errors = [np.std(each["estimate"] - truth, axis=0) for each in (ours, theirs)]
    return [
        span(list(covers(ours, truth))),
        span(list(covers(theirs, truth))),
        np.mean(ours["high"] - ours["low"]) / np.mean(theirs["high"] - theirs["low"]),
        np.mean(np.abs(ours["estimate"] - theirs["estimate"]) / ours["std"]),
        np.mean(errors[0] / errors[1]),
    ]


def simulate(random: Generator, n_groups: int, unequal: bool, r: float) -> pd.DataFrame:
    """No term has an effect; the score correlates ``r`` and favours one party."""
    sizes = np.geomspace(1, 20 if unequal else 1, n_groups)
    speaker = random.choice(n_groups, 1000, p=sizes / sizes.sum())
    habits = random.normal(size=(2, n_groups))[:, speaker]
    rating, error = 0.3**0.5 * habits + 0.7**0.5 * random.normal(size=(2, 1000))
    party = speaker % 3
    return pd.DataFrame(
        {
            "speaker": speaker,
            "party": party,
            "x": random.exponential(size=1000),
            "rating": rating,
            "score": r * rating + (1 - r**2) ** 0.5 * error + 0.5 * (party == 1),
        }
    )


def small(n_draws: int) -> None:
    formula, rows = "score ~ C(party) + x", []
    settings: dict[str, tuple[int, bool, Callable[[pd.DataFrame], Any] | None]] = {
        "15 coded rows": (100_000, False, lambda frame: frame.index < 15),
        "40 coded rows": (100_000, False, lambda frame: frame.index < 40),
        "100 coded rows in 6 groups": (6, False, lambda frame: frame.index < 100),
        "12 coded groups of 100": (100, False, lambda frame: frame["speaker"] < 12),
        "no coding, 6 unequal groups": (6, True, None),
        "no coding, 12 unequal groups": (12, True, None),
    }
    for name, (n_groups, unequal, is_coded) in settings.items():
        random, covered, usual = np.random.default_rng(0), [], []
        while len(covered) < n_draws:
            frame = simulate(random, n_groups, unequal, 0.8 if is_coded else 1)
            coded = frame["rating"].where(is_coded(frame)) if is_coded else None
            truth = np.array([0, 0 if is_coded else 0.5, 0, 0])
            if is_coded and frame["party"][is_coded(frame)].nunique() < 3:
                continue
            table = regress(formula, frame, coded=coded, groups="speaker")
            covered.append(covers(table, truth))
            is_near = np.abs(table["estimate"] - truth) < 1.96 * table["std"]
            usual.append(np.where(np.isnan(table["std"]), np.nan, is_near))
        rows.append([name, span(covered), span(usual), np.isnan(covered).mean()])
    header = ["setting", "coverage", "of 1.96 std", "no interval"]
    print_table(f"Small samples, {n_draws} draws", header, rows)


def rare(n_draws: int) -> None:
    """33 coded rows of a party have the code at some share, the others' at 20%."""
    party, rows = np.where(np.arange(1000) % 5, "large", "small"), []
    for share, error_rate in product([0.03, 0.1], [0.5, 0.02]):
        random, covered, widths = np.random.default_rng(0), [], []
        truth = np.array([0.2, share])
        for _ in range(n_draws):
            code = random.random(1000) < np.where(party == "small", share, 0.2)
            data = {"party": party, "score": code ^ (random.random(1000) < error_rate)}
            coded = np.where(np.arange(1000) < 165, code, np.nan)
            table = regress("score ~ 0 + party", data, coded=coded)
            covered.append(covers(table, truth)[1])
            widths.append(table["high"][1] - table["low"][1])
        rows.append([share, error_rate, np.mean(covered), np.mean(widths)])
    header = ["share", "score's error rate", "coverage", "width"]
    print_table(f"Rare codes, {n_draws} draws", header, rows)


def draw_study(
    design: str, frame: pd.DataFrame, random: Generator
) -> tuple[pd.DataFrame, NDArray[np.bool_], dict[str, str]]:
    """Give a study's documents, those of them to code, and the arguments of regress."""
    if design == "unequal":
        is_coded = random.random(len(frame)) < frame["chance"].to_numpy()
        return frame, is_coded, {"probability": "chance"}
    if design == "whole clusters":
        n_units = frame["small"].nunique()
        chosen = random.permutation(n_units)[: N_CODED * n_units // len(frame)]
        return frame, frame["small"].isin(chosen).to_numpy(), {"groups": "small"}
    options = {}
    if design == "rows in clusters":
        # The interval holds the sampling of clusters, so these are drawn too.
        members = frame.groupby("large").indices
        drawn = [
            members[unit] for unit in random.integers(len(members), size=len(members))
        ]
        units = np.repeat(np.arange(len(drawn)), [len(rows) for rows in drawn])
        frame = frame.iloc[np.concatenate(drawn)].assign(unit=units)
        options = {"groups": "unit"}
    return frame, random.permutation(len(frame)) < N_CODED, options


def travel(name: str, designs: Iterable[str], n_draws: int) -> Iterator[list[Any]]:
    frame = load_rated(name)
    texts, ratings = frame.pop("text").tolist(), frame["rating"].to_numpy(float)
    positive, negative = (pole.split() for pole in ANCHORS[name])
    anchors = {"scale": {"positive": positive, "negative": negative}}
    scorer = skprior.ConceptScorer(anchors, warm_start=True, n_jobs=1, random_state=0)
    # Small sources are drawn more often, and so are documents that the anchors mark.
    strength = np.abs(scorer.fit(texts).scores_)
    chance = frame.groupby("group")["group"].transform("size") ** -0.5
    chance *= np.where(strength > np.quantile(strength, 2 / 3), 3, 1)
    frame["chance"] = chance * N_CODED / chance.sum()
    truth = regress("rating ~ group", frame)["estimate"]

    for design in designs:
        random, n_redrawn = np.random.default_rng(0), 0
        corrected, plain, gains = [], [], []
        while len(corrected) < n_draws:
            study, is_coded, options = draw_study(design, frame, random)
            if study["group"][is_coded].nunique() < len(truth):
                n_redrawn += 1
                continue
            y, rows = np.full(len(frame), np.nan), study.index[is_coded]
            y[rows] = ratings[rows]
            units = CLUSTERS.get(design)
            scorer.fit(texts, y, groups=frame[units] if units else None)
            study = study.assign(score=scorer.scores_[study.index])
            coded = np.where(is_coded, study["rating"], np.nan)
            table = regress("score ~ group", study, coded=coded, **options)
            corrected.append(covers(table, truth))
            gains.append(table["n_effective"] / table["n_coded"])
            table = regress("score ~ group", study, groups=options.get("groups"))
            plain.append(covers(table, truth))
        yield [
            *(name, design, span(corrected), span(plain)),
            *(np.nanmedian(gains), np.isnan(corrected).mean(), n_redrawn),
        ]


def road(
    n_draws: int, names: Iterable[str] = ANCHORS, designs: Iterable[str] = DESIGNS
) -> None:
    header = ["corpus", "sample", "coverage (terms)", "uncorrected"]
    for name in names:
        print_table(
            f"The whole road: about {N_CODED} coded, {n_draws} draws",
            [*header, "effective / coded", "no interval", "redrawn"],
            travel(name, designs, n_draws),
        )


def clusters(n_draws: int) -> None:
    road(n_draws, ["ecosent_nl"], CLUSTERS)


def speed(_: int) -> None:
    random, n_rows = np.random.default_rng(0), 1_000_000
    frame = pd.DataFrame(random.normal(size=(n_rows, 31))).add_prefix("x")
    frame["paper"] = random.choice([f"paper {i}" for i in range(20)], n_rows)
    frame["author"] = random.integers(20_000, size=n_rows)
    frame["state"] = random.integers(50, size=n_rows)
    frame["score"] = frame["x30"] + random.normal(size=n_rows)
    frame["human"] = frame["x30"].where(frame.index < 2000)
    formula = "score ~ paper + " + " + ".join(f"x{i}" for i in range(30))
    calls: dict[str, Callable[[], Any]] = {
        "robust": lambda: regress(formula, frame),
        "20,000 groups": lambda: regress(formula, frame, groups="author"),
        "50 groups": lambda: regress(formula, frame, groups="state"),
        "2,000 coded": lambda: regress(formula, frame, coded="human"),
        "statsmodels, robust": lambda: smf.ols(formula, frame).fit(cov_type="HC1").bse,
    }
    rows = []
    for name, call in calls.items():
        start = time.process_time()
        megabytes = added_memory(call)[0]
        rows.append([name, f"{time.process_time() - start:.1f}", f"{megabytes:,.0f}"])
    print_table("A million rows, 50 terms", ["errors", "CPU seconds", "added MB"], rows)


def main() -> None:
    listed: list[Any] = [peers, small, rare, road, clusters, speed]
    parts = {part.__name__: part for part in listed}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--draws", type=int, default=400)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    parts[options.part](options.draws)


if __name__ == "__main__":
    main()

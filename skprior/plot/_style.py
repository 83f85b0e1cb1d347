"""The look that all displays share. No global matplotlib setting is changed."""

from typing import Any

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Markers tell series apart in greyscale; with the colours they give 56 styles.
MARKERS = "os^DvPX<"
# Words are text even if they look like TeX: "$x$", "a_b", "50%".
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
ZERO_LINE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}


def make_axes(ax: Any, width: float, height: float) -> Any:
    """Give `ax`, or new axes of this size in inches, without the outer frame."""
    if ax is None:
        try:
            import matplotlib.pyplot as plt
        except ImportError:
            raise ImportError(
                "Plotting needs matplotlib: pip install matplotlib."
            ) from None
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label_rows(ax: Any, labels: list[str]) -> None:
    """Write one label a row, the first at the top."""
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.3, -0.7)
    ax.tick_params(axis="y", length=0)


def rows_height(n_rows: int) -> float:
    return max(2.0, 0.9 + 0.21 * n_rows)

"""What every display does alike."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any, Self

import numpy as np

# A display's parameter is converted by the function that its annotation carries.
Array = Annotated[Any, np.asarray]
Numbers = Annotated[Any, partial(np.asarray, dtype=np.float64)]
Labels = Annotated[Any, list]

# More series cannot be told apart by colour and marker.
MOST_SERIES, MOST_ROWS = 12, 300


@dataclass(eq=False, repr=False)
class Display:
    """Base of the displays. ``_draw`` checks their arrays, and gives the axes."""

    def __post_init__(self) -> None:
        for field in fields(self):
            for convert in getattr(field.type, "__metadata__", ()):
                if (value := getattr(self, field.name)) is not None:
                    setattr(self, field.name, convert(value))

    def plot(self, ax: Any = None) -> Self:
        """Draw the figure.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default on a new figure. Labels are placed for the size
            that the axes have now.

        Returns
        -------
        self
            This display.
        """
        self.ax_ = self._draw(ax)
        self.figure_ = self.ax_.figure
        return self

    def _draw(self, ax: Any) -> Any:
        raise NotImplementedError

    def _check_shapes(self, shape: tuple[int, ...], *names: str) -> None:
        """Require these parameters, where given, to have a value for each label."""
        if 0 in shape:
            raise ValueError("There is nothing to plot: no score was given.")
        given = [name for name in names if getattr(self, name) is not None]
        if ("low" in given) != ("high" in given):
            raise ValueError(
                "An interval needs both low and high. Pass both or neither."
            )
        for name in given:
            if (found := np.shape(getattr(self, name))) != shape:
                raise ValueError(
                    f"{name} must have a value for each place in the figure: shape "
                    f"{shape}, not {found}."
                )


def check_room(count: int, most: int, what: str, remedy: str) -> None:
    if count > most:
        raise ValueError(
            f"{count:,} {what} are too many for one figure, which has room for {most}. "
            + remedy
        )

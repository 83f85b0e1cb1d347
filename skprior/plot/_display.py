"""What every display does alike."""

from typing import Any, Self


class Display:
    """Base of the displays. ``_draw`` checks their arrays, and gives the axes."""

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

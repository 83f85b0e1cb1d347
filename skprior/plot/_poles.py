"""The names of a dimension's ends. Import this only to draw: it needs matplotlib."""

from typing import Any

from matplotlib.text import Annotation

from ._text import LITERAL

_FROM_ZERO = 8  # in points
_FROM_LABEL = 2


class PoleLabel(Annotation):
    """Stands beyond an axis's label, starts at zero and runs towards its own pole.

    It is placed anew whenever it is drawn, so it follows any change of the limits.
    If zero is out of view, it stands at its own end of the axis, or is blank if its
    whole side is out of view.
    """

    def __init__(self, axis: Any, sign: int, name: str) -> None:
        self.axis, self.sign, self.name = axis, sign, name
        self.is_x = axis is axis.axes.xaxis
        super().__init__(
            name,
            (0, 0),
            (0, 0),
            xycoords=("data", axis.label) if self.is_x else (axis.label, "data"),
            textcoords="offset points",
            annotation_clip=False,
            clip_on=False,
            rotation=0 if self.is_x else 90,
            rotation_mode="anchor",
            va="top" if self.is_x else "bottom",
            fontsize="small",
            color=axis.label.get_color(),
            **LITERAL,
        )
        self._place()

    def update_positions(self, renderer: Any) -> None:
        self._place()
        super().update_positions(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Any:
        # A layout makes room for a name that overhangs the axes, but that moves zero,
        # and the name with it. The padding keeps it from then leaving the figure.
        box: Any = super().get_tightbbox(renderer)
        pad = _FROM_ZERO * self.axis.axes.figure.dpi / 72 if self.get_text() else 0
        return box.padded(pad, 0) if self.is_x else box.padded(0, pad)

    def _place(self) -> None:
        low, high = sorted(self.axis.get_view_interval())
        forward = (self.sign > 0) != self.axis.get_inverted()
        if low <= 0 <= high:
            start, runs_forward = 0.0, forward
        else:
            start, runs_forward = (high if self.sign > 0 else low), not forward
        shift = _FROM_ZERO if runs_forward else -_FROM_ZERO
        self.xy = (start, 0) if self.is_x else (0, start)
        self.xyann = (shift, -_FROM_LABEL) if self.is_x else (-_FROM_LABEL, shift)
        self.set_horizontalalignment("left" if runs_forward else "right")
        text = f"{self.name} →" if forward else f"← {self.name}"
        self.set_text(text if (high > 0 if self.sign > 0 else low < 0) else "")

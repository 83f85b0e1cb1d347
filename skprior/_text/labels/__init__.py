"""The one parser of arguments with a value for each row: ``y``, ``groups``, ``by``."""

from .columns import column_names, find_column, mark_labels
from .factors import (
    Factor,
    as_column,
    check_levels,
    read_codes,
    read_factor,
    read_numbers,
)
from .groups import (
    find_label,
    label_columns,
    list_groups,
    number_groups,
    number_sorted,
    read_categories,
)
from .target import Target, read_target

__all__ = [
    "Factor",
    "Target",
    "as_column",
    "check_levels",
    "column_names",
    "find_column",
    "find_label",
    "label_columns",
    "list_groups",
    "mark_labels",
    "number_groups",
    "number_sorted",
    "read_categories",
    "read_codes",
    "read_factor",
    "read_numbers",
    "read_target",
]

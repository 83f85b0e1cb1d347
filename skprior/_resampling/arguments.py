"""Tell ``fit(X, groups)``, as first released, from scikit-learn's ``fit(X, y)``."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from skprior._runtime.validation import warn

Method = TypeVar("Method", bound=Callable[..., Any])


def lone_argument_is_groups(method: Method) -> Method:
    """Pass a second positional argument as ``groups``, unless groups are spoken for.

    Only a wrapper can see the difference between no ``groups`` and ``groups=None``.
    """

    @wraps(method)
    def wrapper(self: Any, X: Any, *args: Any, **options: Any) -> Any:
        if (
            len(args) == 1
            and args[0] is not None
            and "groups" not in options
            and self.get_metadata_routing().fit.requests.get("groups") is None
        ):
            warn(
                "BootstrapEmbedding takes this second argument as groups, whose "
                "documents are resampled together. If that is meant, write "
                "groups=.... If it is a target, add groups=None; in a Pipeline, "
                "<step>__groups=None, or with metadata routing "
                "set_fit_request(groups=False)."
            )
            return method(self, X, groups=args[0], **options)
        return method(self, X, *args, **options)

    return cast(Method, wrapper)

"""Implement scikit-learn's estimator protocol and metadata routing for sktime estimators."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags
from sklearn.utils.metadata_routing import MetadataRequest

from sktime_flare._compat.estimator_traversal import iter_estimators
from sktime_flare._compat.panels import align_to_panel


class SklearnMixin:
    """The members that scikit-learn requires of every estimator, and sktime does not provide."""

    # scikit-learn sets this before `fit`, and sktime's reset() retains only class-level names.
    _parent_callback_ctx = None

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "is_fitted", False))

    def __sklearn_tags__(self) -> Tags:
        is_classifier = hasattr(self, "predict")
        return Tags(
            estimator_type="classifier" if is_classifier else None,
            target_tags=TargetTags(required=is_classifier),
            classifier_tags=ClassifierTags() if is_classifier else None,
            transformer_tags=None if is_classifier else TransformerTags(),
            input_tags=InputTags(three_d_array=True, allow_nan=True),
        )


class RoutedClassifierMixin(SklearnMixin):
    """Requests ``sample_weight`` and ``groups`` from scikit-learn's metadata routing."""

    # Declared on the class, so that sktime's reset() retains them.
    _configured_request: MetadataRequest | None = None
    _fit_metadata: tuple[Any, Any, Any] = (None, None, None)

    def _requires_subclasses(self) -> bool:
        """Return whether this estimator, excluding nested ones, uses ``subclasses`` in ``fit``."""
        return False

    @contextmanager
    def _store_fit_metadata(
        self, X: Any, sample_weight: Any, groups: Any, subclasses: Any
    ) -> Iterator[None]:
        """Store the metadata for ``_fit`` temporarily, because sktime's ``fit`` accepts none."""
        self._fit_metadata = (
            align_to_panel(sample_weight, X, "sample_weight"),
            align_to_panel(groups, X, "groups"),
            align_to_panel(subclasses, X, "subclasses"),
        )
        try:
            yield
        finally:
            del self._fit_metadata

    @property
    def _metadata_request(self) -> MetadataRequest:
        """The attribute through which scikit-learn's ``clone`` copies a request."""
        return self.get_metadata_routing()

    @_metadata_request.setter
    def _metadata_request(self, request: MetadataRequest) -> None:
        self._configured_request = request

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the requests of ``fit`` and ``score``: by default, all supported metadata."""
        request: Any = copy.deepcopy(self._configured_request)
        if request is None:
            request = MetadataRequest(owner=type(self).__name__)
            request.fit.add_request(param="sample_weight", alias=True)
            request.fit.add_request(param="groups", alias=True)
            request.score.add_request(param="sample_weight", alias=True)
        if any(
            isinstance(estimator, RoutedClassifierMixin) and estimator._requires_subclasses()
            for estimator in iter_estimators(self)
        ):
            request.fit.add_request(param="subclasses", alias=True)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Select the metadata that ``fit`` receives, as for any scikit-learn estimator."""
        return self._set_request("fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Select the metadata that ``score`` receives, as for any scikit-learn estimator."""
        return self._set_request("score", aliases)

    def _set_request(self, method_name: str, aliases: dict[str, bool | str | None]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method_name).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self

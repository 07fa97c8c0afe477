"""Declare an estimator's parameters with annotations, and validate them in ``fit``."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from functools import cache, wraps
from types import SimpleNamespace
from typing import (
    Annotated,
    Any,
    TypeAliasType,
    dataclass_transform,
    get_origin,
    get_type_hints,
)

from sktime_flare._base.constraints import Rule

type Constructor = Callable[..., None]


@dataclass_transform(eq_default=False)
def estimator[T](cls: type[T]) -> type[T]:
    """Declare an estimator's parameters, which ``fit`` validates and subclasses inherit.

    The annotated fields of ``cls`` become a constructor that only stores them. If ``cls`` defines
    ``__init__``, its signature declares the parameters instead.
    """
    constructor: Any = vars(cls).get("__init__")
    if constructor:
        _declare_constructor_fields(cls)
    else:
        constructor = _wrap_constructor(dataclass(repr=False, eq=False)(cls).__init__)
        cls.__init__ = constructor  # type: ignore[method-assign]

    # For help() and the API reference: plain types, and not sktime's docstring.
    signature = inspect.signature(constructor)
    plain_types = {each.name: _split_annotation(each.type)[0] for each in fields(cls)}  # type: ignore[arg-type]
    parameters = [
        parameter.replace(annotation=plain_types.get(name, parameter.annotation))
        for name, parameter in signature.parameters.items()
    ]
    constructor.__signature__ = signature.replace(parameters=parameters)
    constructor.__doc__ = "Store the parameters, which ``fit`` validates."
    return cls


class ParameterValidationMixin:
    """Stores and validates the parameters that ``estimator`` declares."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            cls.__init__ = _wrap_constructor(vars(cls)["__init__"])  # type: ignore[method-assign]

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's ``locals()`` as attributes."""
        vars(self).update({name: value for name, value in arguments.items() if value is not self})
        self.__post_init__()

    def __post_init__(self) -> None:
        # Both the generated constructor and sktime's end by calling this hook.
        if not hasattr(self, "_is_constructed"):
            self._is_constructed = True
            super().__init__()

    def _check_parameters(self) -> None:
        for name, rules in _collect_rules(type(self)).items():  # type: ignore[arg-type]
            for rule in rules:
                # An `__init__` need not store an argument under the argument's name.
                if hasattr(self, name):
                    rule.check(f"{type(self).__name__}'s {name}", getattr(self, name))


def _declare_constructor_fields(cls: type) -> None:
    """Turn the parameters of an explicit ``__init__`` into dataclass fields, for subclasses."""
    class_annotations = inspect.get_annotations(cls)
    field_annotations = dict(class_annotations)
    for parameter in list(inspect.signature(vars(cls)["__init__"]).parameters.values())[1:]:
        is_annotated = parameter.annotation is not parameter.empty
        field_annotations[parameter.name] = parameter.annotation if is_annotated else Any
        default: Any = MISSING if parameter.default is parameter.empty else parameter.default
        is_keyword_only = parameter.kind is parameter.KEYWORD_ONLY
        setattr(cls, parameter.name, field(default=default, kw_only=is_keyword_only))
    cls.__annotations__ = field_annotations
    dataclass(init=False, repr=False, eq=False)(cls)
    cls.__annotations__ = class_annotations


def _wrap_constructor(constructor: Constructor) -> Constructor:
    """Let a subclass's ``__init__`` follow the convention of scikit-learn or that of sktime.

    In scikit-learn it does not call its parent's. In sktime it calls it last and without arguments.
    So an argument that a subclass omits takes the value that it has assigned, not the default.
    """

    @wraps(constructor)
    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        signature, attributes = inspect.signature(initialise), vars(self)
        if unnamed := kwargs.keys() - signature.parameters.keys():
            constructor(self, *args, **kwargs)  # raises Python's own error if it has no **kwargs
            raise TypeError(
                f"{type(self).__name__}.__init__ must name the parameter {unnamed.pop()!r}. "
                "Arguments passed through **kwargs are lost when the estimator is cloned or fitted."
            )
        declared_names = getattr(self, "__dataclass_fields__", {}).keys()
        if type(self).__init__ is initialise:
            for name in declared_names:  # sktime's reset() leaves them from the last construction
                attributes.pop(name, None)

        bound = signature.bind_partial(self, *args, **kwargs)
        parameter_names = declared_names & signature.parameters.keys()
        assigned = {
            name: attributes[name]
            for name in (parameter_names & attributes.keys()) - bound.arguments.keys()
        }
        bound.apply_defaults()
        values = bound.arguments | assigned
        attributes.update({name: values[name] for name in parameter_names & values.keys()})
        constructor(self, *args, **kwargs, **assigned)
        if not hasattr(self, "_is_constructed"):
            self.__post_init__()

    return initialise


@cache
def _collect_rules(cls: type) -> dict[str, list[Rule]]:
    """Return each parameter's constraints. A plain type in ``__init__`` keeps the parent's."""
    rules: dict[str, list[Rule]] = {}
    for base in reversed(cls.__mro__):
        if not issubclass(base, ParameterValidationMixin):
            continue
        rules |= dict(_iter_rules(base))
        if "__init__" in vars(base):
            constructor = inspect.unwrap(vars(base)["__init__"])
            rules |= {name: found for name, found in _iter_rules(constructor) if found}
    return rules


def _iter_rules(owner: Any) -> Iterator[tuple[str, list[Rule]]]:
    """Yield the constraints in each annotation of a class or function, postponed or not."""
    is_class = isinstance(owner, type)
    namespace = getattr(inspect.getmodule(owner), "__dict__", {}) if is_class else owner.__globals__
    for name, annotation in inspect.get_annotations(owner).items():
        # One at a time: a name that is imported only under TYPE_CHECKING must not hide the rest.
        with suppress(NameError):
            single = SimpleNamespace(__annotations__={name: annotation})
            resolved = get_type_hints(single, namespace, include_extras=True)[name]
            yield name, _split_annotation(resolved)[1]


def _split_annotation(annotation: Any) -> tuple[Any, list[Rule]]:
    """Return the plain type and the constraints, through any ``type`` aliases."""
    if isinstance(get_origin(annotation) or annotation, TypeAliasType):
        plain_type, rules = _split_annotation(annotation.__value__)
        return plain_type if rules else annotation, rules
    if get_origin(annotation) is Annotated:
        plain_type, rules = _split_annotation(annotation.__origin__)
        return plain_type, rules + [
            each for each in annotation.__metadata__ if isinstance(each, Rule)
        ]
    return annotation, []

"""The base of every plugin: typed fields for parameters, plain arrays for what it learns."""

import dataclasses
import time
from abc import ABC
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Literal, Self, dataclass_transform, get_type_hints

import numpy as np

from featfw.interfaces.parameters import Parameter, without_aliases
from featfw.support.arrays import Array
from featfw.support.errors import FeatfwError, PluginError, UsageError, one_line, suggest

_RESERVED = ("name", "recipe", "spec", "arguments", "length", "names", "kind", "identity")


def param[Value](
    default: Value,
    help: str = "",
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    locates: bool = False,
) -> Value:
    """Declare a parameter with help text and inclusive limits. A plain default works too.

    One that `locates` only says where the files are that `identity` digests, so they may move.
    """
    metadata = {"help": help, "minimum": minimum, "maximum": maximum, "locates": locates}
    return dataclasses.field(default=default, metadata=metadata)


def learned(*shape: int | str, init: Literal[False] = False) -> Any:
    """Declare an array that the plugin learns and that a model file keeps.

    If `shape` is given, a restored array must have it. A size is a number, the name of one of the
    plugin's attributes, or any other name, which stands for the same size wherever it is used.
    A model knows the sizes `n_features` and `n_classes`.
    """
    return dataclasses.field(init=init, repr=False, metadata={"shape": shape})


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(learned,))
class _Fields(ABC):
    """Makes every subclass a dataclass."""

    defined_at: ClassVar[float]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(kw_only=True, eq=False)(cls)
        cls.defined_at = time.time()


class Plugin(_Fields):
    """What all kinds of plugin have in common."""

    kind: ClassVar[str]
    version: ClassVar[int | str] = 1
    """Change this when the same input and state give other values; older models are refused."""
    source: ClassVar[str] = ""
    """The paper or standard that the plugin follows."""

    def __post_init__(self) -> None:
        self.name = type(self).__name__
        self.recipe: Callable[[str], Plugin] | None = None
        for parameter in self.parameters().values():
            value = getattr(self, parameter.name)
            setattr(self, parameter.name, convert(self.name, parameter, value))

    @classmethod
    def parameters(cls) -> Mapping[str, Parameter]:
        """Return the parameters by name."""
        return _parameters(cls)

    @classmethod
    def migrate_arguments(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Return today's parameters for those that a model file holds, if any have changed."""
        return stored

    @property
    def arguments(self) -> dict[str, Any]:
        """The value of every parameter."""
        return {name: getattr(self, name) for name in self.parameters()}

    @property
    def spec(self) -> str:
        """The shortest spec that chooses this plugin with these parameters."""
        changed = (
            f":{name}={self.parameters()[name].spell(value)}"
            for name, value in self.arguments.items()
            if value != self.parameters()[name].default
        )
        return self.name + "".join(changed)

    @property
    def is_built_in(self) -> bool:
        """Whether it was chosen by name from among featfw's own plugins."""
        return getattr(self.recipe, "built_in", False)

    @property
    def learns(self) -> bool:
        """Whether the plugin has `learned` fields."""
        return bool(_learned_shapes(type(self)))

    @property
    def fitted(self) -> bool:
        """Whether every `learned` field is set."""
        return vars(self).keys() >= _learned_shapes(type(self)).keys()

    @property
    def libraries(self) -> Sequence[str]:
        """The modules that it imports only inside its methods; a class attribute will do."""
        return ()

    def import_libraries(self) -> Sequence[str]:
        """Import `libraries`, and return their names.

        featfw does this before it starts threads. Large libraries change the process's environment
        while they are imported, which can crash a decoder that is reading it.
        """
        with self.blamed("to import its libraries"):
            return [import_module(name).__name__ for name in self.libraries]

    def identity(self) -> str:
        """Return a digest of anything outside code and state that results depend on, like weights.

        It is part of cache keys and is checked when a model is loaded.
        """
        return ""

    def get_state(self) -> dict[str, Array]:
        """Return what the plugin has learned."""
        return {name: np.asarray(getattr(self, name)) for name in _learned_shapes(type(self))}

    def set_state(self, state: Mapping[str, Array]) -> None:
        """Take back the result of `get_state`."""
        shapes = _learned_shapes(type(self))
        if set(state) != set(shapes):
            raise ValueError(f"expected the arrays {sorted(shapes)}, found {sorted(state)}")
        for name in shapes:
            setattr(self, name, state[name])
        self.check_shapes()

    def check_shapes(self, **known: int) -> None:
        """Raise `ValueError` unless each learned array has its declared shape."""
        for name, sizes in _learned_shapes(type(self)).items():
            found = np.shape(getattr(self, name))
            for size, length in zip(sizes, found, strict=False):
                if isinstance(size, str):
                    known.setdefault(size, getattr(self, size, length))
            shape = tuple(
                known.get(size, size) if isinstance(size, str) else size for size in sizes
            )
            if shape and found != shape:
                raise ValueError(
                    f"{name} of {self.name} should have the shape {shape}, not {found}"
                )

    def clone(self) -> Self:
        """Return the same plugin with the same parameters and nothing learned."""
        twin = dataclasses.replace(self)
        twin.name, twin.recipe = self.name, self.recipe
        return twin

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return its parameters, as a scikit-learn estimator does."""
        return self.arguments

    def set_params(self, **values: Any) -> Self:
        """Change some parameters, as on a scikit-learn estimator. It forgets what it learned."""
        check_known(self.name, values, self.parameters())
        twin = dataclasses.replace(self, **values)
        self.__dict__ = vars(twin) | {"name": self.name, "recipe": self.recipe}
        return self

    def __sklearn_clone__(self) -> Self:
        return self.clone()

    def fault(self, problem: str) -> PluginError:
        """Return the error that reports a breach of this plugin's contract."""
        return PluginError(f"The {self.kind} '{self.spec}' {problem}")

    @contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        """Report whatever the block raises as this plugin's fault."""
        try:
            yield
        except FeatfwError, MemoryError:
            raise
        except Exception as error:
            raise self.fault(f"failed {doing}: {one_line(error)}") from error

    def __reduce_ex__(self, protocol: Any) -> Any:
        # By name, because another process cannot import a class that came from a registry file.
        if self.recipe is None:
            return super().__reduce_ex__(protocol)
        return self.recipe, (self.spec,), vars(self)


def restored[Kind: Plugin](plugin: Kind, results: Callable[[Kind], Array]) -> Kind:
    """Return a new plugin with only the declared state, which is all that is saved and keyed.

    It is the plugin's fault if the two do not give the same `results`.
    """
    expected = results(plugin)
    remedy = (
        "Declare all that it learns as arrays of numbers, as in `centres: Array = learned()`, "
        "or define get_state and set_state."
    )
    try:
        twin = plugin.clone()
        twin.set_state({name: array.copy() for name, array in plugin.get_state().items()})
        found = results(twin)
    except MemoryError:
        raise
    except Exception as error:
        cause = one_line(error.__cause__ or error).rstrip(".")
        raise plugin.fault(f"fails with only its learned() fields ({cause}). {remedy}") from error
    rounding = 1e-4 * np.abs(expected).max(initial=0)
    if found.shape != expected.shape or not np.allclose(found, expected, 0, rounding):
        raise plugin.fault(f"gives other results with only its learned() fields. {remedy}")
    if any(array.dtype.hasobject for array in twin.get_state().values()):
        raise plugin.fault(f"keeps an object in a learned() field. {remedy}")
    return twin


def choice_of(plugin: Plugin) -> Hashable:
    """Return what a plugin shares with its clones, and with no other."""
    return type(plugin), plugin.spec


def locating_parameters(plugin: type[Plugin]) -> list[str]:
    """Return the names of the parameters that only say where files are."""
    return [name for name, parameter in plugin.parameters().items() if parameter.locates]


def located_files(plugins: Iterable[Plugin]) -> list[str]:
    """Return the files and folders that these plugins were given."""
    return [getattr(p, name) for p in plugins for name in locating_parameters(type(p))]


def check_known(plugin: str, names: Iterable[str], parameters: Mapping[str, Parameter]) -> None:
    """Raise an error if a name is not among a plugin's parameters."""
    for name in names:
        if name not in parameters:
            raise UsageError(f"{plugin} has no parameter '{name}'. {suggest(name, parameters)}")


def convert(plugin: str, parameter: Parameter, value: Any) -> Any:
    """Return the checked value of a parameter, or raise an error that says what is accepted."""
    try:
        return parameter.convert(value)
    except ValueError:
        message = f"{plugin}: {parameter.name} must be {parameter.accepts}, not {value!r}."
        if "|" in str(value):
            message += " Only `compare` and --degrade take several values."
        raise UsageError(message) from None


@cache
def _parameters(plugin: type) -> dict[str, Parameter]:
    hints = get_type_hints(plugin)
    parameters = {}
    for field in dataclasses.fields(plugin):
        if not field.init:
            continue
        if field.default is dataclasses.MISSING:
            raise TypeError(f"the field '{field.name}' needs a default value, or learned()")
        if field.name in _RESERVED:
            raise TypeError(f"a parameter cannot be called '{field.name}'")
        annotation = without_aliases(hints[field.name])
        parameter = Parameter(field.name, annotation, field.default, **field.metadata)
        if parameter.accepts:  # Raises for a type that a spec cannot spell.
            parameters[field.name] = parameter
    return parameters


@cache
def _learned_shapes(plugin: type) -> dict[str, tuple[int | str, ...]]:
    fields = dataclasses.fields(plugin)
    return {field.name: field.metadata["shape"] for field in fields if "shape" in field.metadata}

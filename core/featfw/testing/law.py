"""One named property of one plugin, and the search for a case that breaks it."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from featfw.interfaces.plugin import Plugin
from featfw.support.arrays import Array
from featfw.support.errors import one_line
from featfw.support.kernels import bounds_checks
from featfw.support.threads import serial_blas

DEFAULT_EXAMPLES = 50
IN_BOUNDS = "kernels stay in bounds"
SHAPES = "restored arrays have their shapes"


class LawViolationError(AssertionError):
    """A plugin broke a law. `image` is the smallest image found to break it, if one was used."""

    def __init__(self, message: str, image: Array | None = None) -> None:
        super().__init__(message)
        self.image = image


@dataclass(frozen=True)
class Law:
    """A test that must pass for each of `corners`, and for any case that `cases` draws.

    A case is a tuple of the test's arguments. An image, if there is one, comes first.
    `case_for` makes a case of a user's picture, or None if the law does not apply to it.
    """

    plugin: str
    name: str
    test: Callable[..., None] = field(repr=False)
    cases: st.SearchStrategy[tuple[Any, ...]] = field(default=st.just(()), repr=False)
    corners: Sequence[tuple[Any, ...]] = field(default=(), repr=False)
    case_for: Callable[[Array], tuple[Any, ...] | None] | None = field(default=None, repr=False)

    def check_on(self, pictures: Sequence[Array]) -> None:
        """Raise `LawViolationError` at the first of these pictures that breaks it."""
        assert self.case_for
        if not (cases := list(filter(None, map(self.case_for, pictures)))):
            raise self._untested()
        for case in cases:
            try:
                with serial_blas:
                    self.test(*case)
            except Exception as error:
                raise self._violation(case, error) from error

    def check(self, examples: int = DEFAULT_EXAMPLES, seed: int = 0) -> None:
        """Raise `LawViolationError` with a shrunk counter-example if the law does not hold."""
        failures: list[tuple[tuple[Any, ...], Exception]] = []

        def attempt(case: tuple[Any, ...]) -> None:
            try:
                self.test(*case)
            except Exception as error:
                failures.append((case, error))
                raise

        settings = hypothesis.settings(
            max_examples=examples,
            deadline=None,
            database=None,
            derandomize=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            verbosity=hypothesis.Verbosity.quiet,
        )
        search = hypothesis.seed(seed)(settings(hypothesis.given(self.cases)(attempt)))
        try:
            with serial_blas:
                search()
                for case in self.corners:
                    attempt(case)
        except Unsatisfiable as error:
            raise self._untested() from error
        except Exception:
            if not failures:
                raise
            raise self._violation(*failures[-1]) from failures[-1][1]

    def _untested(self) -> LawViolationError:
        return LawViolationError(
            f"{self.plugin}: no image met the precondition of '{self.name}', so it went "
            "untested. Give the invariant a `prepare` function."
        )

    def _violation(self, case: tuple[Any, ...], error: Exception) -> LawViolationError:
        reason = (
            " ".join(str(error).split()) if isinstance(error, AssertionError) else one_line(error)
        )
        image = case[0] if case and isinstance(case[0], np.ndarray) and case[0].ndim == 3 else None
        where = "" if image is None else f" on a {image.shape[1]}×{image.shape[0]} image"
        return LawViolationError(f"{self.plugin} breaks '{self.name}'{where}: {reason}", image)


def require(condition: object, problem: str) -> None:
    """Like `assert`, which `python -O` would remove."""
    if not condition:
        raise AssertionError(problem)


def require_close(
    expected: Array,
    found: Array,
    tolerance: float = 0.0,
    names: Sequence[str] = (),
    relative: float = 0.0,
) -> None:
    """Fail, naming the value that moved most, if any moved by more than is allowed.

    That is `tolerance`, and the share `relative` of the value's own size.
    """
    expected, found = np.asarray(expected, float), np.asarray(found, float)
    require(expected.shape == found.shape, f"the shape {expected.shape} became {found.shape}")
    # A value that is NaN in both is left to the law about finite values.
    same = (expected == found) | (np.isnan(expected) & np.isnan(found))
    changes = np.nan_to_num(abs(np.where(same, 0, expected) - np.where(same, 0, found)), nan=np.inf)
    excess = changes - relative * np.nan_to_num(abs(expected), posinf=0)
    if excess.size and excess.max() > tolerance:
        worst = int(excess.argmax())
        name = f"'{names[worst]}'" if len(names) == changes.size else f"value {worst}"
        allowed = f"; the tolerance is {tolerance:g}" if tolerance else ""
        allowed += f"; it may change by {100 * relative:g}%" if relative else ""
        raise AssertionError(
            f"{name} went from {expected.flat[worst]:.9g} to {found.flat[worst]:.9g}{allowed}"
        )


def in_bounds(test: Callable[..., object]) -> Callable[..., None]:
    """Return a test that fails only if `test` indexes past the end of an array."""

    def checked(*case: Any) -> None:
        try:
            with bounds_checks():
                test(*case)
        except IndexError:
            raise
        except Exception:  # Another law reports it.
            return

    return checked


def require_cuts_refused[Kind: Plugin](
    plugin: Kind, apply: Callable[[Kind], Array], **sizes: int
) -> None:
    """Fail if the plugin gives other values, and no error, once a learned array is cut short.

    NumPy stretches an axis of length 1 to fit, so such a model file would quietly predict wrongly.
    """
    state, expected = plugin.get_state(), np.asarray(apply(plugin))
    plugin.check_shapes(**sizes)
    for name, array in state.items():
        for axis in np.flatnonzero(np.array(array.shape) > 1):
            twin = plugin.clone()
            try:
                with bounds_checks():
                    twin.set_state(state | {name: array.take([0], axis)})
                    twin.check_shapes(**sizes)
                    found = np.asarray(apply(twin))
            except Exception:
                continue
            require(
                found.shape != expected.shape or np.allclose(found, expected, 1e-3, 1e-6),
                f"it accepts '{name}' with axis {axis} cut to length 1. Give learned() its shape",
            )


def restored[Kind: Plugin](plugin: Kind) -> Kind:
    """Return a new plugin that has only what a model file would give it."""
    file = io.BytesIO()
    state = plugin.get_state()
    for name, array in state.items():
        require(array.dtype.kind in "biuf", f"'{name}' holds {array.dtype}, not plain numbers")
    np.savez(file, **state)  # type: ignore[arg-type]
    twin = plugin.clone()
    twin.set_state(dict(np.load(io.BytesIO(file.getvalue()))))
    return twin

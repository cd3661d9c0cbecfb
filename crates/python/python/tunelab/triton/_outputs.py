"""One tensor that a kernel writes, beside what it must hold. The rule that judges it is that of problem files."""

import math
from collections.abc import Iterator
from typing import Any

from .._native import Criterion
from ._copies import Copies, Copy, pieces_of

# What an output of integers is filled with where nothing is expected of it yet.
UNLIKELY_INTEGER = 85

Tolerances = tuple[float | None, float | None]


class Output:
    """One that `is_spoilt` begins each checked launch with wrong numbers, so that no variant passes with what another
    has left. Any other begins with the caller's."""

    def __init__(self, name: str, tensor: Any, copies: Copies, is_spoilt: bool) -> None:
        self.name = name
        self.scalars = math.prod(tensor.shape)
        self.is_spoilt = is_spoilt
        self._type = str(tensor.dtype)
        self._copies = copies
        self._pieces = list(pieces_of(tensor.detach()))
        self._initial = copies.of(self._pieces)
        self._expected: list[Copy] = []
        self._is_against_reference = False

    def is_uniform(self) -> bool:
        """Whether the caller has filled it with one value."""
        first = _numbers(self._pieces[0])[:1]
        return all(bool((_numbers(piece) == first).all()) for piece in self._pieces)

    def expect(self, reference: Any = None) -> None:
        """From now on it must hold what `reference` does, or else what it holds now."""
        self._expected = []
        self._is_against_reference = reference is not None
        if reference is None:
            self._expected = self._copies.of(self._pieces)
        else:
            self._expected = self._copies.of([*pieces_of(reference.detach().to(self._pieces[0].device))])

    def criterion(self, all_types: list[str] | None, tolerances: Tolerances) -> Criterion:
        self.begin()
        return Criterion(self, self.name, self._type, all_types, tolerances)

    def begin(self) -> None:
        if not self.is_spoilt:
            self.restore()
            return
        for place, piece in enumerate(self._pieces):
            if piece.is_floating_point():
                piece.fill_(math.nan)
            elif self._is_against_reference:
                piece.copy_(self._expected[place].on_device() == 0)
            else:
                piece.fill_(UNLIKELY_INTEGER)

    def is_as_begun(self, index: int) -> bool:
        """Whether a number still is what `begin` has made it, between variants."""
        place, offset = _place_of(self._pieces, index)
        now = _numbers(self._pieces[place])[offset].item()
        if self.is_spoilt:
            return bool(now != now or now == UNLIKELY_INTEGER)
        before = _numbers(self._initial[place].contents)[offset].item()
        return bool(now == before or (now != now and before != before))

    def restore(self) -> None:
        for piece, initial in zip(self._pieces, self._initial, strict=True):
            piece.copy_(initial.contents)

    def compare(
        self, relative: float, absolute: float, lost_share: float, least_expected: float, least_found: float
    ) -> tuple[int, int, int, int, int | None]:
        """The counts of a `Verdict` in Rust, made on the device."""
        wrong = wrong_where_finite = non_finite = lost = 0
        first_wrong = None
        is_exact = relative == absolute == 0
        for start, found, expected in self._side_by_side(0):
            passes = (found == expected) | ((found != found) & (expected != expected))
            if not is_exact and bool(passes.all()):
                continue
            if not is_exact and not expected.is_floating_point():
                found, expected = found.float(), expected.float()
            is_finite = expected.abs() < math.inf if expected.is_floating_point() else expected == expected
            if not is_exact:
                size, distance = expected.abs(), (found - expected).abs()
                is_near = is_finite & (distance <= absolute + relative * size)
                counts = (size >= least_expected) | (found.abs() >= least_found)
                lost += int((is_near & counts & (distance > lost_share * size)).sum())
                passes = passes | is_near
            non_finite += int((~is_finite).sum())
            if count := int((~passes).sum()):
                wrong += count
                wrong_where_finite += int((~passes & is_finite).sum())
                first_wrong = start + int((~passes).byte().argmax()) if first_wrong is None else first_wrong
        return wrong, wrong_where_finite, non_finite, lost, first_wrong

    def pairs(self, start: int, most: int) -> tuple[list[Any], list[Any]]:
        """Up to `most` of its numbers from `start` on, as they are and as they should be."""
        first, found, expected = next(self._side_by_side(start))
        stretch = slice(start - first, start - first + most)
        return found[stretch].tolist(), expected[stretch].tolist()

    def _side_by_side(self, index: int) -> Iterator[tuple[int, Any, Any]]:
        """Each piece from the one with this index on: its first index, its numbers, and those that are expected."""
        start = 0
        for piece, expected in zip(self._pieces, self._expected, strict=True):
            end = start + math.prod(piece.shape)
            if end > index:
                yield start, _numbers(piece), _numbers(expected.on_device(), like=piece)
            start = end


def _numbers(piece: Any, like: Any = None) -> Any:
    """In one row, and floats with at least the digits of `float32`."""
    like = piece if like is None else like
    return piece.flatten().float() if like.is_floating_point() and like.element_size() < 8 else piece.flatten()


def _place_of(pieces: list[Any], index: int) -> tuple[int, int]:
    """The piece that has an index, and the index within that."""
    place = 0
    while index >= (size := math.prod(pieces[place].shape)):
        place, index = place + 1, index - size
    return place, index

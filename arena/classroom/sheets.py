"""The marks as rows: in full, or with the details that a grade sheet adds to each."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from arena.stats.luck import Doubt

if TYPE_CHECKING:
    from arena.classroom.marks import Mark, Part


class Sheet(NamedTuple):
    """A course site's grade sheet."""

    columns: list[str]
    """Those that it always has. Its rows may have the details after them."""
    rows: list[dict[str, object]]
    keys: tuple[str, ...]
    """The columns that say whose a row is. The first that is filled counts."""
    mark: str

    def key_of(self, row: Mapping[str, object]) -> str:
        """A spreadsheet may have dropped the zeros in front of a number."""
        return next((str(row[key]).lstrip("0") for key in self.keys if row.get(key)), "")


def details_of(mark: "Mark", is_for_people: bool = False) -> dict[str, object]:
    """Returns the points for each line of the rubric, the rank, the luck flags and the notes."""
    luck = "; ".join(part.label + _remedy(part.doubt, is_for_people) for part in mark.parts if part.doubt)
    reasons = [part.evidence for part in mark.parts if part.label == "adjustment" and part.evidence]
    points: dict[str, object] = {part.label: plain_number(part.points) for part in mark.parts}
    return points | {"rank": mark.rank, "luck": luck, "notes": [*mark.notes, *reasons]}


def in_full(mark: "Mark", out_of: float) -> dict[str, object]:
    student, person = mark.student, mark.person
    return {
        "name": student.name,
        "real_name": person.real_name,
        "site": person.site,
        "identifier": person.identifier,
        "version": mark.row and mark.row.version,
        "mark": plain_number(mark.points),
        "final": mark.final,
        "excused": mark.is_excused,
        "rank": mark.rank,
        "notes": mark.notes,
        "out_of": plain_number(out_of),
        "parts": [*map(_part, mark.parts)],
    }


def in_words(mark: "Mark") -> str:
    """Tells how the mark came about, in a few sentences."""
    parts = (
        f"{part.label} {plain_number(part.points)} ({part.evidence})" for part in mark.parts if part.evidence
    )
    return " ".join([f"Now: {'; '.join(parts)}.", *mark.notes])


def for_gradescope(mark: "Mark") -> dict[str, object]:
    """Returns the content of an autograder's results.json."""
    tests = [
        {"name": part.label, "score": part.points or 0, "max_score": part.out_of, "output": part.evidence}
        for part in mark.parts
    ]
    output = "\n".join([*mark.notes, mark.student.hand_in.verdict]).strip()
    # A bot's own words are in the verdict, so Gradescope must not take that for HTML.
    return {"score": mark.points or 0, "output": output, "output_format": "text", "tests": tests}


def plain_number(points: float | None) -> float | None:
    return None if points is None else int(points) if points == int(points) else round(points, 6)


def _remedy(doubt: Doubt, is_for_people: bool) -> str:
    if doubt.repeats:
        return " (repeats)"
    return f" ({doubt.deals_to_settle:,} deals)" if doubt.deals_to_settle and not is_for_people else ""


def _part(part: "Part") -> dict[str, object]:
    return {
        "part": part.label,
        "points": plain_number(part.points),
        "out_of": plain_number(part.out_of),
        "evidence": part.evidence,
        "luck": part.doubt is not None,
        "deals_to_settle": part.doubt.deals_to_settle if part.doubt else None,
        "repeats": bool(part.doubt and part.doubt.repeats),
    }

"""The base class of stored search areas."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from lcsqs.io.model_files import PathLike, list_pretrained, load_document, save_document

AUTO = "auto"  # Instead of an area's name: the solver selects a pretrained area, or none.
NONE_SELECTED = "none"


@dataclass(frozen=True, eq=False, kw_only=True)
class Area(ABC):
    PROBLEM: ClassVar[str]  # Names the file format and the directory of the pretrained areas.

    profile: dict[str, Any] = field(default_factory=dict)  # Metrics on held-out instances.
    provenance: dict[str, Any] = field(default_factory=dict)

    @abstractmethod
    def content_to_json(self) -> dict[str, Any]:
        """Return all fields but `profile` and `provenance`, as JSON values."""

    @classmethod
    @abstractmethod
    def from_content(cls, content: dict[str, Any]) -> Self: ...

    def to_json(self) -> dict[str, Any]:
        return {"profile": self.profile, **self.content_to_json()}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        details = {key: dict(document[key]) for key in ("profile", "provenance")}
        return replace(cls.from_content(document), **details)

    @classmethod
    def get_file_format(cls) -> str:
        return f"lcsqs-{cls.PROBLEM}-area"

    @classmethod
    def load(cls, area: Self | PathLike) -> Self:
        """Load a file or a pretrained area by name. An area object is returned unchanged."""
        if isinstance(area, cls):
            return area
        return load_document(area, cls.PROBLEM, {cls.get_file_format(): cls.from_json})  # type: ignore[arg-type]

    @classmethod
    def load_all_pretrained(cls) -> dict[str, Self]:
        return {name: cls.load(name) for name in list_pretrained(cls.PROBLEM)}

    def save(self, path: PathLike) -> None:
        save_document(path, self.get_file_format(), self.to_json(), self.provenance)

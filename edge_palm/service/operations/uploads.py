"""A photo as the jobs take it."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Upload:
    """A photo that came over the network, and never touches the disk."""

    name: str
    data: bytes = field(repr=False)


Photo = Path | Upload

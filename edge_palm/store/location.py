"""Where the store and its key are."""

import os
from pathlib import Path

SYSTEM_FOLDER = Path("/var/lib/edge-palm")
SYSTEM_KEY = Path("/etc/edge-palm/store.key")
KEY_CREDENTIAL = "store-key"


def state_folder() -> Path:
    """The folder named in the environment, else an installed unit's, else the user's own."""
    if named := os.environ.get("EDGE_PALM_STATE"):
        return Path(named).expanduser().absolute()
    if SYSTEM_FOLDER.exists():
        return SYSTEM_FOLDER
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "edge-palm"


def key_file(folder: Path) -> Path:
    """The unit's key: systemd's credential, the file behind it, or a file beside the store."""
    if credentials := os.environ.get("CREDENTIALS_DIRECTORY"):
        credential = Path(credentials) / KEY_CREDENTIAL
        if credential.exists():
            return credential
    if folder == SYSTEM_FOLDER and SYSTEM_KEY.exists():
        return SYSTEM_KEY
    return folder / "store.key"


def model_file(folder: Path, model_id: str) -> Path:
    return folder / f"kept-{model_id}.model"


def model_files(folder: Path) -> list[Path]:
    return list(folder.glob("kept-*.model"))

"""What lists say of a study, found without reading a stranger's file as a study."""

import json
import re

from cotally.service.folder import Folder
from cotally.study.file import MOST_BYTES

# As `cotally compile` begins the file. Any other beginning only costs the name.
_START = re.compile(rb'\{"format":"cotally study","version":\d+,"name":("(?:[^"\\]|\\.)+")')
_LOOKED_AT = 2500


def name_of(folder: Folder, digest: str) -> str:
    try:
        with folder.study(digest).open("rb") as file:
            found = _START.match(file.read(_LOOKED_AT))
        name = json.loads(found[1]).strip() if found else ""
    except (OSError, ValueError):
        name = ""
    return name or "(no name)"


def takes_submissions(folder: Folder, digest: str) -> bool:
    try:
        with folder.study(digest).open("rb") as file:
            return b'"from":"contributors"' in file.readline(MOST_BYTES)
    except OSError:
        return False

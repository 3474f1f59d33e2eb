"""Lists the installed packages, and checks them against those that the plan took for granted.

Each is known by the names that it provides, as src/collect/reached.h has them. The plan says which
names the recorded job reached, and which packages stood behind those. If others do now, a test that
was left out may run other code.
"""

import sys
from os import listdir
from os.path import abspath, realpath

from whittle_channel import ALL_TESTS, IGNORE_ALL, ignoring, is_stdlib, send
from whittle_protocol import Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Set, Tuple

# Every package may write to the first, and the second comes with the environment itself.
OF_NO_PACKAGE = {"", "__pycache__", "_virtualenv"}


def text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8", "replace")
    except OSError:
        return ""


def entries_of(folder: str) -> "List[str]":
    try:
        return listdir(folder)
    except OSError:
        return []


def provided_by(path: str) -> str:
    """`path` starts from the folder of packages."""
    if path.startswith(("../", "/")):
        return "/" + path.rpartition("/")[2].lower()
    top = path.partition("/")[0]
    return "" if top.endswith("-info") else top.partition(".")[0].lower()


def entry_points(text: str) -> "List[str]":
    """Less the programs, which are files like any other."""
    found, group = [], ""
    for line in text.replace(" ", "").split():
        if line.startswith("["):
            group = line
        elif group not in ("[console_scripts]", "[gui_scripts]"):
            found.append(group + line)
    return sorted(found)


class Packages:
    def __init__(self, native: "Any", *own: str) -> None:
        """`own` are the project's folders. In a container, the root may be only an outline."""
        self.native = native
        self.names: "Dict[str, Set[str]]" = {}  # that each package provides
        self.folders: "Set[str]" = set()
        ignoring(IGNORE_ALL, self.search, tuple(folder + "/" for folder in own))

    def digest(self, lines: "List[str]") -> str:
        text = " ".join(lines).encode("utf-8", "replace").replace(b"\0", b"")
        return str(self.native.digest(text))

    def search(self, own: "Tuple[str, ...]") -> None:
        for folder in {abspath(entry) for entry in sys.path if isinstance(entry, str)}:
            entries = entries_of(folder)
            if is_stdlib(folder) or "whittle_loader.py" in entries:
                continue
            lists = [entry for entry in entries if entry.endswith((".dist-info", ".egg-info"))]
            is_own = (realpath(folder) + "/").startswith(own) and not folder.endswith("-packages")
            if is_own and not any(entry.endswith(".dist-info") for entry in lists):
                continue
            self.folders |= {folder, realpath(folder)}
            unowned = {provided_by(entry) for entry in entries} - OF_NO_PACKAGE
            of_eggs: "Set[str]" = set()
            starters = [entry for entry in entries if entry.endswith(".pth")]
            # An egg-info lists no .pth file, so it may own any that the others have left.
            for entry in sorted(lists, key=lambda entry: entry.endswith(".egg-info")):
                left = [file for file in starters if provided_by(file) in unowned]
                names = self.add(folder, entry, left)
                if entry.endswith(".dist-info"):
                    unowned -= names
                else:
                    of_eggs |= names
            for name in unowned - of_eggs:
                self.names[Word.UNOWNED + name] = {name}
                if name in map(provided_by, starters):
                    self.names[Word.UNOWNED + name].add(Word.HOOK)

    def add(self, folder: str, entry: str, starters: "List[str]") -> "Set[str]":
        info = "%s/%s/" % (folder, entry)
        name, _, version = entry.rpartition(".")[0].partition("-")
        name = name.lower().replace(".", "_")
        # The project's own version may name its commit. conda built its packages in a folder too.
        if '"file:' in text_of(info + "direct_url.json"):
            version = version if "conda" in text_of(info + "INSTALLER") else "local"
        paths = [line.partition(",")[0].strip('"') for line in text_of(info + "RECORD").split("\n")]
        if entry.endswith(".egg-info"):
            paths = text_of(info + "top_level.txt").split() + starters
        names = {provided_by(path) for path in paths} - OF_NO_PACKAGE
        points = entry_points(text_of(info + "entry_points.txt"))
        is_plug_in = any(point.startswith("[pytest11]") for point in points)
        if is_plug_in or any(path.endswith(".pth") and "/" not in path for path in paths):
            names.add(Word.HOOK)
        self.names.setdefault("%s==%s" % (name, version), set()).update(names, [name])
        if points:  # any library may search these, without importing the package
            self.names["%s[%s]" % (name, self.digest(points))] = {Word.HOOK}
        return names

    def note(self) -> None:
        environment = self.digest(sorted(self.names))
        for package, names in [*self.names.items(), (Word.FOLDER, self.folders)]:
            for name in names:
                send(ALL_TESTS + Record.DISTRIBUTION, "%s %s" % (environment, package), name)

    def difference(self, installed: "List[Set[str]]", reached: "Set[str]") -> str:
        """From the nearest of the recorded environments. Empty if one of them is the same."""
        reached = reached | {Word.HOOK}
        used = {package for package, names in self.names.items() if names & reached}
        was = min(installed, key=lambda each: len(each ^ used), default=used)
        if was == used:
            return ""
        sides = [" ".join(sorted(side)[:3]) or "nothing" for side in (used - was, was - used)]
        return "it has %s installed where the recording had %s" % (sides[0], sides[1])

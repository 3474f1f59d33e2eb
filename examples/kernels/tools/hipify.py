"""Translates this library's CUDA to HIP, and writes the manifest that `whittle map` reads.

usage: hipify.py OUT_DIR FILE...
The library uses so little of the runtime that renaming is enough. A larger one would call
hipify-perl or PyTorch's hipify here.
"""

import json
import re
import sys
from pathlib import Path


def main(out: Path, files: "list[Path]") -> None:
    out.mkdir(parents=True, exist_ok=True)
    originals = {}
    for file in files:
        text = file.read_text().replace("<cuda_runtime.h>", "<hip/hip_runtime.h>")
        copy = out / (file.stem + ".hip.cpp" if file.suffix == ".cu" else file.name)
        copy.write_text(re.sub(r"\bcuda(?=[A-Z])", "hip", text))
        originals[str(copy.resolve())] = str(file.resolve())
    (out / "hipify-source-map.json").write_text(json.dumps(originals, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])

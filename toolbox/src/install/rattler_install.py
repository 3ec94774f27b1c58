"""Creates a conda-forge environment on a machine without a conda client.

Arguments: the environment's folder, a folder for downloads, then the package specs.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def create(prefix: Path, downloads: Path, specs: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=downloads / "repodata"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads / "rattler", show_progress=False)


asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
# Rattler's own threads can crash the interpreter while it shuts down.
os._exit(0)

"""Fetches other builds of Python from conda-forge."""

import asyncio
from pathlib import Path

import rattler


def fetch(version: str, folder: Path, platform: str | None = None) -> None:
    """Install the newest Python that matches a version, with pip. By default it is for this machine."""

    async def install() -> None:
        target = rattler.Platform(platform) if platform else rattler.Platform.current()
        windows = rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
        system = [rattler.GenericVirtualPackage(*windows)] if platform else rattler.VirtualPackage.detect()
        wanted = [f"python {version}", "pip"]
        records = await rattler.solve(
            ["conda-forge"], wanted, platforms=[target, "noarch"], virtual_packages=system
        )
        await rattler.install(records, folder, platform=target, show_progress=False)

    asyncio.run(install())

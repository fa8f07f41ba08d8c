"""The owner-only folders that hold Needle's stores."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """A folder for what can be made again, such as proofs."""
    return _folder("user_cache_path", name)


def data_folder(name: str) -> Path:
    """A folder for what must not be lost: changes, journals and trust."""
    return _folder("user_data_path", name)


def _folder(platform_kind: str, name: str) -> Path:
    if moved := os.environ.get("NEEDLE_DATA_DIR"):
        base = Path(moved).expanduser().absolute()
    else:
        import platformdirs

        base = getattr(platformdirs, platform_kind)("needle", appauthor=False)
    base.mkdir(mode=0o700, parents=True, exist_ok=True)
    (base / name).mkdir(mode=0o700, exist_ok=True)
    return base / name


def config_file() -> Path:
    if named := os.environ.get("NEEDLE_CONFIG"):
        return Path(named).expanduser().absolute()
    import platformdirs

    return platformdirs.user_config_path("needle", appauthor=False) / "config.toml"

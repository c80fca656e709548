"""Fetching a published file, checked against its checksum."""

from pathlib import Path

from synref_core.errors import SynrefError

TIMEOUT_SECONDS = 30


def fetch(url: str, sha256: str, path: Path, by_hand: str) -> None:
    """Download `url` to `path`. `by_hand` tells a user with no network what to put where."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise SynrefError(f"Cannot download {url} to {path} ({cause}). {by_hand}") from error
    except ValueError as error:
        raise SynrefError(f"{url} does not match its checksum. Try again. {by_hand}") from error

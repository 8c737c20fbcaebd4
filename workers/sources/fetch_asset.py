"""A script: `fetch_asset.py SHA256 FILE`, with the URL in ASSET_URL, since it may hold a secret.

The file appears only if its digest is right.
"""

import base64
import hashlib
import os
import shutil
import sys
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen


def open_url(url: str) -> IO[bytes]:
    if url.startswith("/"):
        return Path(url).open("rb")
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = Request(parts._replace(netloc=host).geturl())
    if credentials:
        encoded = base64.b64encode(unquote(credentials).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    response: IO[bytes] = urlopen(request)
    return response


def fetch(url: str, sha256: str, destination: Path) -> None:
    partial = destination.with_suffix(".partial")
    with open_url(url) as source, partial.open("w+b") as file:
        shutil.copyfileobj(source, file)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != sha256:
        raise ValueError(f"its sha256 is {digest}, and not {sha256}")
    partial.replace(destination)


if __name__ == "__main__":
    try:
        fetch(os.environ["ASSET_URL"], sys.argv[1], Path(sys.argv[2]))
    except (OSError, ValueError, HTTPException) as error:
        sys.exit(f"{os.environ['ASSET_URL']}: {error}")

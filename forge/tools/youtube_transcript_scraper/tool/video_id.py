"""The video id in each form of YouTube link."""

import re
from urllib.parse import parse_qs, urlsplit

_ID = r"[A-Za-z0-9_-]{11}"
_HOST = re.compile(r"(?:[\w-]+\.)*(?:youtube(?:-nocookie|kids)?\.com|youtube(?:\.com?)?\.[a-z]{2}|youtu\.be)")
# Two paths of eleven characters that name a playlist and a channel's stream.
_NOT_IDS = ("videoseries", "live_stream")


def extract_video_id(url: str) -> str:
    """Raises `ValueError` for anything but a link to one video, or a bare id."""
    text = url.strip().strip("<>").replace("&amp;", "&")
    if re.fullmatch(_ID, text):
        return text
    parts = urlsplit(text if re.match(r"(?:\w+:)?//", text) else f"//{text}")
    if _HOST.fullmatch(host := parts.hostname or ""):
        query = parse_qs(parts.query)
        if parts.path == "/attribution_link":
            query = parse_qs(urlsplit(query.get("u", [""])[0]).query)
        folder = "" if host.endswith("youtu.be") else "/(?:shorts|embed|live|v|e|watch)"
        in_path = re.match(rf"{folder}/({_ID})(?:$|[/&])", parts.path)
        in_query = re.match(rf"({_ID})(?:$|[/?])", query.get("v", [""])[0])
        if (found := in_path or in_query) and found[1] not in _NOT_IDS:
            return found[1]
    raise ValueError("This is not a link to one YouTube video. Give one such as https://youtu.be/jNQXAC9IVRw.")

"""A tool's answer."""

import base64
import functools
import io
import json

from PIL import Image


class Answer(dict):
    """The JSON in `content[0]`, with the rest of the MCP result as attributes."""

    def __init__(self, result, size):
        super().__init__(json.loads(result["content"][0]["text"]))
        self.mcp_result = result
        self.is_error = result.get("isError", False)
        # Bytes on the wire, picture included.
        self.size = size

    @functools.cached_property
    def picture(self):
        """The inline image, decoded, or None."""
        for item in self.mcp_result["content"]:
            if item["type"] == "image":
                picture = Image.open(io.BytesIO(base64.b64decode(item["data"], validate=True)))
                picture.load()
                assert picture.get_format_mimetype() == item["mimeType"]
                return picture
        return None

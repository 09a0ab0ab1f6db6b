"""Reads the multipart form with which a browser uploads to S3."""

from werkzeug.http import parse_options_header
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder

from setpoint.controller.local.sandbox.aws.call import Form


def parse(content_type: str, body: bytes) -> Form | None:
    """Returns the form, or None if it is malformed. As in S3, fields after `file` are ignored."""
    boundary = parse_options_header(content_type)[1].get("boundary", "")
    decoder = MultipartDecoder(boundary.encode(errors="replace"))
    decoder.receive_data(body)
    decoder.receive_data(None)
    fields: dict[str, str] = {}
    name, filename, chunks = "", "", list[bytes]()
    try:
        while not isinstance(event := decoder.next_event(), Epilogue):
            if isinstance(event, Field | File):
                name, chunks = (event.name or "").lower(), []
                filename = event.filename if isinstance(event, File) else "${filename}"
            elif isinstance(event, Data):
                chunks.append(event.data)
                if event.more_data:
                    continue
                if name == "file":
                    return Form(fields, b"".join(chunks), filename.rpartition("\\")[2])
                fields[name] = b"".join(chunks).decode()
    except ValueError:
        return None
    return Form(fields, None, "")

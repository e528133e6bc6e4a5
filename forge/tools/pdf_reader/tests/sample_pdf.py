"""Writes small PDFs for the tests."""


def make_pdf(*pages, info="", field=None):
    """Each page is its text, or None for a page that the file lacks. `field` is the value of a form's text box."""
    font = "/Resources << /Font << /F 3 0 R >> >>"
    kids = " ".join(f"{7 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {'/AcroForm << /Fields [5 0 R] >>' if field else ''} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        f"<< {info} >>",
        f"<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /V ({field}) /F 4 /Rect [50 50 250 70] /AP << /N 6 0 R >> >>",
        _stream(f"BT /F 12 Tf 2 5 Td ({field}) Tj ET", f"/Subtype /Form /BBox [0 0 200 20] {font}"),
    ]
    for text in pages:
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] {font} /Contents {len(objects) + 2} 0 R"
        lines = " ".join(f"({line}) Tj T*" for line in (text or "").splitlines())
        objects.append("null" if text is None else f"<< {page} {'/Annots [5 0 R]' if field else ''} >>")
        objects.append(_stream(f"BT /F 12 Tf 14 TL 50 750 Td {lines} ET"))
    body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("cp1252")


def _stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"

"""Small PDF files and messages, made for the tests."""

from email.message import EmailMessage


def text_at(x, y, text, size=10):
    """Return the operators that draw a line in Courier, whose characters are 0.6 of its size wide."""
    return b"BT /F %g Tf %g %g Td <%s> Tj ET\n" % (size, x, y, text.encode("cp1252").hex().encode())


def column(lines, x=50, y=700):
    return b"".join(text_at(x, y - 12 * row, line) for row, line in enumerate(lines) if line)


SCAN = b"q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q\n"


def pdf(*pages, page_keys=b"", stream_keys=b"", trailer_keys=b""):
    """Return a PDF whose A4 pages have these operators."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 595 842] >>" % (kids, len(pages)),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
    ]
    for content in pages:
        keys = b"/Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R %s" % (len(objects) + 2, page_keys)
        objects.append(b"<< /Type /Page /Parent 2 0 R %s >>" % keys)
        objects.append(b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(content), stream_keys, content))
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R %s >>\n" % (len(objects) + 1, trailer_keys)
    return data + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(data)


def message(body="", attachments=(), html=None, cte=None, **headers):
    """Return a message. An attachment is a file's name with its bytes, or a message."""
    mail = EmailMessage()
    for name, value in ({"Subject": "it"} | headers).items():
        mail[name.replace("_", "-")] = value
    mail.set_content(body, cte=cte)
    if html:
        mail.add_alternative(html, subtype="html", cte=cte)
    for each in attachments:
        if isinstance(each, EmailMessage):
            mail.add_attachment(each)
        else:
            mail.add_attachment(each[1], "application", "octet-stream", filename=each[0])
    for number, part in enumerate(mail.walk()):
        if part.get_content_maintype() == "multipart":
            part.set_boundary(f"part-{len(list(mail.walk()))}-{number}")
    return mail


def mailbox(*messages, sender="MAILER-DAEMON"):
    return b"".join(b"From %s Mon Jan  1 09:00:00 2024\n%s\n" % (sender.encode(), bytes(each)) for each in messages)

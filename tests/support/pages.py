"""What a reader sees of a report's page."""

import html
import re


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())

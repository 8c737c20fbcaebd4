"""What a browser sends, without the browser."""

import html
import re

from tests.in_process import HttpClient


class Visitor(HttpClient):
    def __init__(self, app, url="http://localhost:8642"):
        super().__init__(app, url, headers={"Accept": "text/html"})

    def sign_in(self, token="secret"):
        answer = self.get("/login", params={"token": token}, follow_redirects=False)
        self.key = answer.headers["location"].partition("#key=")[2]
        return self

    def act(self, path, **form):
        """As a page's script does."""
        return self.post(path, data=form, headers={"Benchyard-Key": self.key, "HX-Request": "true"})

    def read(self, path, **query):
        answer = self.get(path, params=query or None)
        assert answer.status_code == 200, answer.text
        return words(answer.text)


def words(page):
    """Its text, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())

"""Synthetic collections, and workers who send the rating page's own requests."""

import io
import json
import random
import socket
import threading
import time
import wave
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
import sqlalchemy as sa
import uvicorn

from callgauge.collect.collections import open_collection
from callgauge.collect.web.server import collect_application
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, rubrics
from callgauge.ingest import ingest_study
from study_folders import QUALITY, write_study, write_wav


def call_rows(folder, count, *, seconds=None):
    """Two versions by two tasks. With no ``seconds`` they are typed dialogs, which need no playing."""
    rows = []
    for number in range(count):
        name = f"secret{number:03}"
        row = {"call_id": name, "caller_id": f"caller{number}", "task": ("pizza", "taxi")[number // 2 % 2]}
        row["system_version"] = ("oldbuild", "newbuild")[number % 2]
        if seconds:
            write_wav(folder / f"{name}.wav", seconds=seconds, seed=number)
        rows.append(row | ({"recording": f"{name}.wav"} if seconds else {"transcript": f"Dialog {number}"}))
    return rows


def start_collection(
    home, folder, keys="", *, count=8, seconds=None, name="pilot", rubrics=QUALITY, **tables
):
    """Ingest a study whose collection has these ``keys``, open it, and return its link's path."""
    tables = {"calls": call_rows(folder, count, seconds=seconds)} | tables
    toml = f"synthetic = true\n[collections.main]\n{keys}"
    ingest_study(home, write_study(folder, name=name, rubrics=rubrics, toml=toml, **tables))
    return open_collection(home, "main", study=name).partition("?")[0]


def given_ratings(home):
    """Each rating from the page as (rater, call, rubric, code, why it does not count)."""
    query = sa.select(ratings.c.rater, calls.c.name, rubrics.c.name, ratings.c.code, ratings.c.excluded)
    query = query.join_from(ratings, calls).join(rubrics, rubrics.c.id == ratings.c.rubric_id)
    with home.reading() as connection:
        return [
            tuple(row) for row in connection.execute(query.where(~ratings.c.ingested).order_by(ratings.c.id))
        ]


@contextmanager
def serving(home):
    """The address of a collect server in a thread."""
    server = uvicorn.Server(
        uvicorn.Config(collect_application(home), log_level="warning", ws="none", lifespan="off")
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def samples_of(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2")


class Refused(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status} {text}")
        self.status = status


class Client:
    """One browser, with its cookies. ``save_seconds`` has the time that each answer took to be confirmed."""

    def __init__(self, site, path, **query):
        self._server = HTTPConnection(urlsplit(site).netloc, timeout=120)
        self.path, self.query, self.cookies = path, query, {}
        self.state, self.seen, self.save_seconds, self._stamp = {}, [], [], 0

    def request(self, method, path="", body=None):
        headers = {"Cookie": "; ".join(self.cookies.values())}
        for last_try in (False, True):
            try:
                self._server.request(method, f"{self.path}{path}?{urlencode(self.query)}", body, headers)
                response = self._server.getresponse()
                break
            except ConnectionError:  # The server closes a connection that has been idle.
                self._server.close()
                if last_try:
                    raise
        content = response.read()
        if cookie := response.getheader("Set-Cookie"):
            self.cookies[cookie.partition("=")[0]] = cookie.partition(";")[0]
        if response.status >= 400:
            raise Refused(response.status, content.decode().rpartition("<main>")[2])
        self.seen.append(str(response.headers) + content.decode("latin-1"))
        return content

    def post(self, path, **body):
        while True:
            try:
                return json.loads(self.request("POST", path, json.dumps(body).encode()))
            except Refused as refusal:
                if refusal.status not in (425, 503):
                    raise
                time.sleep(0.1)

    def open(self):
        self.request("GET")
        self.state = self.post("/open")
        return self

    def start(self):
        self.state = self.open().post("/start", consents=True)
        return self

    def act(self, what, **body):
        self.state = self.post(f"/{self.state['session']}/{what}", **body)
        return self

    def count_beeps(self):
        sound = samples_of(self.request("GET", f"/{self.state['session']}/beeps"))
        loud = np.abs(sound).reshape(-1, 800).max(axis=1) > 500
        return self.act("heard", attempt=self.state["attempt"], beeps=int((loud[1:] & ~loud[:-1]).sum()))

    def save(self, kind, **change):
        self._stamp += 1
        change = {"position": self.state["item"]["position"], "stamp": self._stamp, "kind": kind} | change
        return self.post(f"/{self.state['session']}/save", **change)

    def answer(self, code, rubric="quality", part="call", **more):
        started = time.perf_counter()
        saved = self.save("answer", part=part, rubric=rubric, code=code, **more)
        self.save_seconds.append(time.perf_counter() - started)
        return saved

    def move(self, to="next"):
        item = self.state["item"]
        return self.act("move", origin=item and item["position"], to=to)

    def recording(self, session=None, position=None):
        session, position = session or self.state["session"], position or self.state["item"]["position"]
        return self.request("GET", f"/{session}/media/{position}/0")

    def rate(self, choose=lambda item: random.randint(1, 5), pause=lambda: None):
        """Play and answer the current call. Returns the code that was confirmed for each rubric."""
        item = self.state["item"]
        for part in item["parts"]:
            if part.get("listen"):
                self.recording()
                time.sleep(part["listen"])
                self.save("played", part=part["key"])
            for question in self.state["questions"]:
                pause()
                saved = self.answer(choose(item), question["name"], part["key"])
        return saved["answers"][part["key"]]

    def finish(self, **how):
        while self.state["screen"] == "rate":
            self.rate(**how)
            self.move()
        return self

import json

import pytest

from callgauge.collect.collections import close_collection, open_collection
from callgauge.collect.web import limits
from crowd import Client, Refused, given_ratings, serving, start_collection

PLAIN = "sound_check = false\ncalls_per_session = 2\n"


def status_of(request, *arguments, **options):
    with pytest.raises(Refused) as refusal:
        request(*arguments, **options)
    assert "RIFF" not in str(refusal.value)
    return refusal.value.status


def test_a_wrong_link_anothers_session_a_finished_one_and_a_closed_collection_get_no_media(
    home, site, tmp_path
):
    path = start_collection(home, tmp_path, PLAIN, seconds=0.1)
    ann, bob = (Client(site, path, worker=name).start() for name in ("ann", "bob"))
    anns = {"session": ann.state["session"], "position": 1}
    assert ann.recording().startswith(b"RIFF")
    assert status_of(ann.recording, position=2) == 422

    for wrong in ("/", "/collect/", "/rate", f"/collect/{'0' * 32}", path[:-1], "/collect/%00"):
        stranger = Client(site, wrong, worker="ann")
        stranger.cookies = ann.cookies
        assert status_of(stranger.open) == status_of(stranger.recording, **anns) == 404

    bob.query["worker"] = "ANN"
    assert status_of(bob.open) == status_of(bob.post, "/start") == status_of(bob.recording, **anns) == 403
    assert status_of(bob.post, f"/{anns['session']}/move", origin=1, to="skip") == 403
    bob.query["worker"] = "bob"

    code = ann.finish().state["code"]
    assert status_of(ann.recording, **anns) == status_of(ann.post, "/start") == 410
    assert status_of(ann.post, f"/{anns['session']}/save", kind="comment", position=1, stamp=99) == 410
    assert ann.open().state["code"] == code
    assert status_of(Client(site, path, worker="ann").open) == 410

    assert bob.recording().startswith(b"RIFF")
    close_collection(home)
    assert status_of(bob.recording) == status_of(bob.answer, 3) == status_of(bob.open) == 404
    assert not open_collection(home).startswith(path)
    assert status_of(bob.recording) == 404


def test_the_marketplaces_own_id_lets_a_worker_go_on_in_another_browser(sqlite_home, sqlite_site, tmp_path):
    path = start_collection(sqlite_home, tmp_path)
    Client(sqlite_site, path, PROLIFIC_PID="ann", SESSION_ID="s1").start().answer(4)
    again = Client(sqlite_site, path, PROLIFIC_PID="ann", SESSION_ID="s1").open()
    assert again.state["saved"]["answers"] == {"call": {"quality": 4}}
    assert status_of(Client(sqlite_site, path, PROLIFIC_PID="ann", SESSION_ID="s2").open) == 403
    unfilled = Client(sqlite_site, path, PROLIFIC_PID="{{%PROLIFIC_PID%}}", SESSION_ID="{{%SESSION_ID%}}")
    assert unfilled.open().state["screen"] == "identify"


def test_a_worker_is_never_sent_an_id_a_version_or_a_gold_answer(sqlite_home, sqlite_site, tmp_path):
    gold = 'gold = [{call = "secret007", expected = 5}]'
    path = start_collection(sqlite_home, tmp_path, PLAIN + gold, seconds=0.1)
    ann, shapes = Client(sqlite_site, path, worker="ann").start(), []
    while ann.state["screen"] == "rate":
        shapes.append(json.dumps(ann.state["item"] | {"position": 0, "task": ""}))
        ann.rate()
        ann.move()
    assert len(shapes) == 3
    assert len(set(shapes)) == 1
    sent = "".join(text for text in ann.seen if "<!doctype" not in text)
    assert [
        word for word in ("secret0", "build", "caller0", "gold", "expected", "pilot") if word in sent
    ] == []


def test_a_call_is_played_before_it_is_rated_and_rated_before_it_is_left(sqlite_home, sqlite_site, tmp_path):
    path = start_collection(sqlite_home, tmp_path, PLAIN + 'consent = "May we?"', count=1, seconds=120)
    ann = Client(sqlite_site, path, worker="ann").open()
    assert status_of(ann.post, "/start") == 422
    played = json.dumps({"kind": "played", "part": "call", "position": 1, "stamp": 1}).encode()
    assert status_of(ann.start().request, "POST", f"/{ann.state['session']}/save", played) == 425
    assert status_of(ann.answer, 3) == status_of(ann.move) == 422
    assert given_ratings(sqlite_home) == []


def test_sessions_request_sizes_and_rates_are_limited(sqlite_home, tmp_path, monkeypatch):
    path = start_collection(sqlite_home, tmp_path, 'max_sessions = 1\ncomment = "Why?"')
    monkeypatch.setattr(limits, "REQUESTS_OF_A_BROWSER", 10)
    with serving(sqlite_home) as site:
        ann = Client(site, path, worker="ann").start()
        assert status_of(Client(site, path, worker="bob").start) == 410
        assert status_of(Client(site, path, worker="=1+1").open) == 422
        assert status_of(ann.save, "comment", text="x" * 2001) == 422
        assert status_of(ann.request, "POST", f"/{ann.state['session']}/save", b"\xff[") == 422
        assert status_of(ann.save, "comment", text="x" * limits.LARGEST_REQUEST) == 413
        assert status_of(lambda: [ann.act("state") for _ in range(21)]) == 429

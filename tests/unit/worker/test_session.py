"""The protocol between a page and a figure."""

import json
import weakref
from dataclasses import replace
from itertools import islice

import pytest

from bandits.core.errors import InputError
from bandits.figures import BooleanField, Figure, FloatField, IntegerField, Sentence, TextField, links
from bandits.figures.settings import FigureSettings, setting
from bandits.figures.workspace import get_workspace
from bandits.worker.computation import Timing
from bandits.worker.session import Session

# Every step is one time slice, and every slice sends a view.
STEPWISE = Timing(slice_seconds=0, min_view_interval=0, clock=lambda: 0.0)


class CounterSettings(FigureSettings):
    size: float = setting("size", FloatField(1, 0, 10))
    step_count: int = setting("steps", IntegerField(4, 1, 100))
    round: int | None = setting("round", IntegerField(None, 1, view_only=True))
    file_name: str = setting("file", TextField("", private=True))
    is_armed: bool = setting("armed", BooleanField(False, private=True))


class Upload:
    content = b""


class CounterFigure(Figure):
    settings_type = CounterSettings
    kind = "counter"
    start_count = 0
    error = None

    def validate_settings(self, settings):
        if settings.round is not None and settings.round > 10 * settings.step_count:
            raise InputError("round is too large.")
        return settings

    def compute_results(self, settings):
        self.start_count += 1
        for step in range(1, settings.step_count + 1):
            if self.error and step == 2:
                raise self.error
            upload = get_workspace().get_shared(Upload)
            yield step / settings.step_count, step * settings.size + len(upload.content)

    def build_nodes(self, settings, result):
        return [Sentence(f"{result:g} at {settings.round}")]

    def apply_action(self, settings, action):
        return replace(settings, size=settings.size * 2)

    def receive_files(self, settings, files):
        ((name, get_workspace().get_shared(Upload).content),) = files
        return replace(settings, file_name=name)

    def get_exports(self, settings, result):
        return {"total.txt": lambda: f"{result:g}"}


class Client:
    """Sends requests as the page does, to a session with one figure."""

    def __init__(self):
        self.figure = CounterFigure()
        self.session = Session(lambda kind: self.figure, STEPWISE)

    def send_changes(self, *changes, payload=b"", max_replies=None, **fields):
        initial = self.figure.parse_settings({"size": 2}).to_data()
        request = {"type": "UpdateFigure", "figure_id": 1, "kind": "counter", "changes": changes}
        request |= {"initial_settings": initial, "settings": initial, **fields}
        self.session.start_job(1, json.dumps(request), payload)
        replies = list(islice(self._generate_replies(), max_replies))
        self.session.cancel_job(1)
        return replies

    def _generate_replies(self):
        while self.session.has_job(1):
            yield json.loads(self.session.advance_job(1))


@pytest.fixture
def client():
    return Client()


def set_values(**values):
    return {"type": "SetValues", "values": values}


def follow_link(link):
    return {"type": "FollowLink", "link": link}


def get_text(reply):
    return reply["view"]["nodes"][0]["text"]


DOUBLE = {"type": "RunAction", "action": "double"}
UPLOAD = {"type": "UploadFiles", "key": "file", "files": [{"name": "log.csv", "size": 9}]}


def test_partial_views_come_with_progress(client):
    replies = client.send_changes(set_values(size=3))
    assert [get_text(reply) for reply in replies] == [f"{total} at None" for total in (3, 6, 9, 12)]
    assert [reply["progress"] for reply in replies] == [0.25, 0.5, 0.75, 1]
    assert [reply["status"] for reply in replies] == ["running", "running", "running", "complete"]


def test_a_displayed_result_is_not_replaced_by_partial_ones(client):
    replies = client.send_changes(is_result_shown=True)
    assert ["view" in reply for reply in replies] == [False, False, False, True]


def test_a_view_only_change_continues_the_running_computation(client):
    assert get_text(client.send_changes(max_replies=2)[-1]) == "4 at None"
    replies = client.send_changes(set_values(round=9))
    assert [get_text(reply) for reply in replies] == ["4 at 9", "6 at 9", "8 at 9"]
    assert client.figure.start_count == 1


def test_a_stopped_computation_stays_stopped_under_a_view_only_change(client):
    client.send_changes(max_replies=2)
    (reply,) = client.send_changes(set_values(round=9), is_stopped=True)
    assert (reply["status"], get_text(reply)) == ("stopped", "4 at 9")


def test_a_preview_changes_neither_the_settings_nor_the_link(client):
    baseline, previewed = client.send_changes()[-1], client.send_changes(preview={"round": 3})[-1]
    assert get_text(previewed) == "8 at 3"
    assert previewed["view"] | {"nodes": None} == baseline["view"] | {"nodes": None}


def test_changes_apply_in_order_and_an_invalid_one_affects_no_other(client):
    reply = client.send_changes(set_values(size=1), set_values(steps="many"), DOUBLE)[-1]
    assert list(reply["errors"]) == ["steps"] and "'many'" in reply["errors"]["steps"]
    assert (reply["view"]["settings"]["size"], reply["view"]["settings"]["steps"]) == (2, 4)


def test_a_value_that_a_later_change_of_the_batch_makes_valid_is_applied(client):
    reply = client.send_changes(set_values(round=50), set_values(steps=5))[-1]
    assert (reply["errors"], get_text(reply)) == ({}, "10 at 50")


def test_each_effective_change_of_a_batch_has_its_own_undo_step(client):
    reply = client.send_changes(DOUBLE, set_values(size=4), set_values(size=-1), DOUBLE)[-1]
    steps = [(step["change_index"], step["previous_settings"]["size"]) for step in reply["undo_steps"]]
    assert steps == [(0, 2), (3, 4)]


def test_an_invalid_value_alone_computes_nothing(client):
    (reply,) = client.send_changes(set_values(size=-1), is_result_shown=True)
    assert (list(reply["errors"]), client.figure.start_count) == (["size"], 0)


def test_a_failed_computation_is_not_mistaken_for_a_complete_one(client):
    client.figure.error = InputError("size is too large.")
    for _ in range(2):
        reply = client.send_changes(set_values(size=7))[-1]
        assert reply == {"type": "FigureFailure", "errors": {"size": "size is too large."}}


def test_a_job_can_be_repeated_after_an_exception_that_the_worker_script_handles(client):
    class DeferredImport(BaseException):
        pass

    client.figure.error = DeferredImport()
    with pytest.raises(DeferredImport):
        client.send_changes(DOUBLE)
    client.figure.error = None
    assert get_text(client.send_changes(DOUBLE)[-1]) == "16 at None"


def test_a_second_file_of_the_same_name_is_recomputed_and_stays_out_of_the_link(client):
    first = client.send_changes(UPLOAD, payload=b"abc")[-1]
    settings = first["view"]["settings"]
    second = client.send_changes(UPLOAD, payload=b"abcde", settings=settings, is_result_shown=True)[-1]
    assert (get_text(first), get_text(second)) == ("11 at None", "13 at None")
    assert links.decode_link("counter", second["view"]["link"]) == {"size": 2, "steps": 4, "round": None}


def test_sessions_share_no_state(client):
    assert get_text(client.send_changes(UPLOAD, payload=b"abc")[-1]) == "11 at None"
    assert get_text(Client().send_changes()[-1]) == "8 at None"


@pytest.mark.parametrize("link", ["try.armed = true", links.encode_link("counter", {"armed": True})])
def test_no_link_sets_a_private_setting(client, link):
    reply = client.send_changes(follow_link(link))[-1]
    assert (reply["errors"], reply["view"]["settings"]["armed"]) == ({}, False)


def test_a_try_link_starts_from_the_initial_settings(client):
    reply = client.send_changes(set_values(size=5), follow_link("try.steps = 3"))[-1]
    assert get_text(reply) == "6 at None"


def test_an_export_holds_the_complete_result(client):
    replies = client.send_changes(export_name="total.txt")
    assert [reply.get("export_text") for reply in replies] == [None, None, None, "8"]


def test_a_released_figure_is_freed(client):
    client.send_changes(max_replies=1)
    reference = weakref.ref(client.figure)
    del client.figure
    assert reference() is not None
    client.session.start_job(2, json.dumps({"type": "ReleaseFigure", "figure_id": 1}))
    client.session.advance_job(2)
    assert reference() is None

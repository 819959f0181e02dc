"""The JSON file of `Agent.save` and `Agent.load`."""

import glob
import hashlib
import json
import math
import os
import time
from pathlib import Path

from bandits.agent import serialization
from bandits.agent.model import AgentModel
from bandits.agent.records import ChoiceRecord
from bandits.agent.serialization import JsonObject
from bandits.agent.sessions import AgentData
from bandits.agent.settings import AgentSettings, parse_arms, parse_settings
from bandits.agent.snapshots import restore_state
from bandits.core import limits
from bandits.core.errors import InputError
from bandits.core.files import FilePath, read_text, validate_writable, write_atomically
from bandits.core.validation import validate_integer
from bandits.policies import Policy

FORMAT_NAME = "bandits-agent"
FORMAT_VERSION = 2
_MAX_FILE_BYTES = 2_000_000_000


def encode_agent(data: AgentData) -> JsonObject:
    return {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "model": serialization.encode_model(data.model),
        "pending": serialization.encode_records(data.pending),
        "history": serialization.encode_records(data.history),
        "unlearned": serialization.encode_records(data.unlearned),
    }


def decode_agent(document: JsonObject, policy: Policy) -> AgentData:
    return AgentData(
        serialization.decode_model(document["model"], policy),
        pending=serialization.decode_records(document["pending"]),
        history=serialization.decode_records(document["history"]),
        unlearned=serialization.decode_records(document["unlearned"]),
    )


def _compute_checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def format_agent_file(document: JsonObject) -> str:
    text = json.dumps(document, allow_nan=False)
    return f'{text.removesuffix("}")}, "checksum": "{_compute_checksum(text)}"}}\n'


def read_agent_file(path: FilePath, policy: Policy | None) -> AgentData:
    text = read_text(path, _MAX_FILE_BYTES)
    try:
        document = json.loads(text)
        if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
            raise InputError(f"{path} is no saved agent: its format is not {FORMAT_NAME!r}.")
        version = document["version"]
        if version == 1:
            return _decode_version_1(document, policy, path)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version!r:.20}; this release reads 1 to {FORMAT_VERSION}."
            )
        checksum = document.pop("checksum")
        if checksum != _compute_checksum(json.dumps(document)):
            raise ValueError("its content does not match its checksum")
        # As in version 1, `policy` is for an own rule, which may have been edited since.
        stored_policy = policy if policy and not document["model"]["is_built_in"] else None
        return decode_agent(
            document, stored_policy or serialization.decode_policy(document["model"], policy, path)
        )
    except InputError:
        raise
    except serialization.DECODING_ERRORS as error:
        reason = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is damaged or was edited: {reason:.200}.") from None


def _decode_version_1(document: JsonObject, policy: Policy | None, path: FilePath) -> AgentData:
    """Version 1 has no checksum, so each value is checked. A choice's id is its round."""
    if document["policy"]:
        policy = serialization.parse_agent_policy(document["policy"])
    elif policy is None:
        raise InputError(f"{path} is the agent of an own rule. Pass that rule as `policy`.", "policy")
    settings = AgentSettings(**parse_settings(document["settings"]), auto_scale=False)
    model = AgentModel(policy, parse_arms(document["arms"]), settings)
    model.reset_learner(validate_integer(document["state"]["features"], "features", 0, limits.MAX_FEATURES))
    restore_state(model.state, document["state"])
    model.note_size, model.is_round_open = int(document["note_size"]), bool(document["is_open"])
    state = model.state
    # Version 1 kept no record of zeros, but a sum below the count implies rewards other than successes.
    model.monitor.has_zero = bool((state.sums < state.counts).any())

    def decode_record(row: list[float], reward: float | None) -> ChoiceRecord:
        choice_id, arm_index, *note = row
        is_known = 1 <= choice_id <= state.t
        has_valid_values = len(note) == model.note_size and all(map(math.isfinite, [*note, reward or 0]))
        if not (is_known and arm_index in range(state.arms) and has_valid_values):
            raise ValueError(f"the choice {row} does not fit the agent")
        if reward is not None:
            model.policy.validate_rewards(reward)
        return ChoiceRecord(
            model.arms[int(arm_index)], int(choice_id), int(choice_id), note, loaded_at, reward=reward
        )

    loaded_at = time.time()
    arrived, row_length = document["arrived"], model.note_size + 3
    arrived_rows = [arrived[start : start + row_length] for start in range(0, len(arrived), row_length)]
    pending = [decode_record(row, None) for row in document["pending"]]
    unlearned = [decode_record(row[:-1], float(row[-1])) for row in arrived_rows]
    if len({record.id for record in (*pending, *unlearned)}) < len(pending) + len(unlearned):
        raise ValueError("an id occurs twice")
    return AgentData(model, pending, [], unlearned)


class SaveGuard:
    """Keeps one agent from replacing a file that another has written since this one last saw it."""

    def __init__(self) -> None:
        self._created_ns = time.time_ns()
        self._recorded_mtimes_ns: dict[Path, int] = {}

    def record_mtime(self, path: FilePath) -> None:
        """Call before reading, so that a write during the read counts as a later one."""
        target = Path(path).expanduser().resolve()
        if os.path.isfile(target):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            self._recorded_mtimes_ns[target] = target.stat().st_mtime_ns

    def write_file(self, path: FilePath, text: str, *, overwrite: bool) -> None:
        validate_writable(path)
        target = Path(path).expanduser().resolve()
        if os.path.exists(path) and not target.is_file():  # noqa: PTH110
            write_atomically(path, text)  # a pipe or a device
            return
        prefix = f".{target.name:.100}."
        temporary = target.with_name(f"{prefix}{os.urandom(6).hex()}.part")
        try:
            mtime_ns = _write_temporary_file(temporary, text, target)
            # This removes what a crash left. It also makes a concurrent save fail at its rename, unless that
            # has happened already, which the next check sees. So no lock is needed.
            for other in target.parent.glob(f"{glob.escape(prefix)}{'?' * 12}.part"):
                if other != temporary:
                    other.unlink(missing_ok=True)
            if not overwrite and self._has_changed(target):
                raise _build_conflict_error(path)
            temporary.replace(target)
        except FileNotFoundError:
            raise _build_conflict_error(path) from None
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            temporary.unlink(missing_ok=True)
        self._recorded_mtimes_ns[target] = mtime_ns

    def _has_changed(self, target: Path) -> bool:
        if not target.exists() or not (status := target.stat()).st_size:
            return False
        if target in self._recorded_mtimes_ns:
            return status.st_mtime_ns != self._recorded_mtimes_ns[target]
        return status.st_mtime_ns >= self._created_ns


def _write_temporary_file(temporary: Path, text: str, target: Path) -> int:
    """Returns its modification time."""
    with temporary.open("wb") as file:
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    now_ns = time.time_ns()  # the file system's own clock is too coarse to tell two saves apart
    os.utime(temporary, ns=(now_ns, now_ns))
    return temporary.stat().st_mtime_ns


def _build_conflict_error(path: FilePath) -> InputError:
    return InputError(
        f"Cannot save to {path}: another agent has written it since, and its rewards would be lost. "
        "To share one agent between processes, pass store=. To replace the file, pass overwrite=True.",
        "path",
    )

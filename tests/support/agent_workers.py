"""Worker processes that share a store, and are killed at random."""

import multiprocessing
import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.connection import wait

from bandits import Agent

ARMS = list("abcde")


@dataclass(frozen=True)
class KillTrial:
    choice_count: int
    kill_count: int
    repeated_id_count: int
    lost_reward_count: int
    misplaced_reward_count: int
    seconds: float


def get_reward(arm, choice_id):
    """A reward that reveals its arm."""
    return (ARMS.index(arm) + choice_id % 2 / 2) / len(ARMS)


def _serve(agent, connection):
    while True:
        choice = agent.choose()
        connection.send(("choice", choice.id, choice.arm))
        agent.reward(choice.id, get_reward(choice.arm, choice.id))
        connection.send(("reward", choice.id, choice.arm))


def run_kill_trial(path, choice_count, kill_count, worker_count=4):
    """The workers are forked from a process that has the store open, as a preloading web server's are."""
    agent, rng = Agent("thompson", ARMS, store=path, min_probability=0.05), random.Random(0)
    context, workers = multiprocessing.get_context("fork"), {}
    messages = {"choice": [], "reward": []}

    def start_worker():
        receiver, sender = context.Pipe(duplex=False)
        workers[receiver] = context.Process(target=_serve, args=(agent, sender), daemon=True)
        workers[receiver].start()
        sender.close()

    def receive_message(receiver):
        kind, choice_id, arm = receiver.recv()
        messages[kind].append((choice_id, arm))

    def kill_worker(receiver):
        process = workers.pop(receiver)
        os.kill(process.pid, signal.SIGKILL)
        process.join()
        try:
            while True:
                receive_message(receiver)
        except EOFError:
            receiver.close()

    start, kill_points = (
        time.perf_counter(),
        sorted(rng.sample(range(choice_count), kill_count), reverse=True),
    )
    try:
        for _ in range(worker_count):
            start_worker()
        while len(messages["choice"]) < choice_count or kill_points:
            for receiver in wait(workers):
                receive_message(receiver)
            if kill_points and len(messages["choice"]) >= kill_points[-1]:
                kill_points.pop()
                kill_worker(rng.choice(list(workers)))
                start_worker()
    finally:
        for receiver in list(workers):
            kill_worker(receiver)
    seconds = time.perf_counter() - start
    with closing(sqlite3.connect(path)) as database:
        stored = {row[0]: row[1:] for row in database.execute("SELECT id, arm, reward FROM history")}
    ids = [choice_id for choice_id, _ in messages["choice"]]
    return KillTrial(
        choice_count=len(ids),
        kill_count=kill_count,
        repeated_id_count=len(ids) - len(set(ids)),
        lost_reward_count=sum(choice_id not in stored for choice_id, _ in messages["reward"]),
        misplaced_reward_count=sum(reward != get_reward(arm, key) for key, (arm, reward) in stored.items()),
        seconds=seconds,
    )

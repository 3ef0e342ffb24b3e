"""The order of work on one thread, which a gate holds until everything is queued."""

import asyncio
import threading
import time

import pytest

from livegate import Overloaded
from livegate.serving import pool as pools
from livegate.serving.pool import MAX_PAUSED, Lane, Pool


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    monkeypatch.setattr(pools, "SLICE_SECONDS", -1)
    monkeypatch.setattr(pools, "HEAD_START_SECONDS", 1000)


class Bench:
    def __init__(self, max_wait_seconds):
        self.pool = Pool(1, max_wait_seconds, on_wait=lambda seconds: None)
        self.gate, self.done = threading.Event(), []

    def steps(self, name, count=1):
        for index in range(count):
            if index:
                yield
            self.done.append(name)
        return name

    async def queue(self, name, count=1, lane=Lane.CHECK):
        task = asyncio.create_task(self.pool.run(self.steps(name, count), lane))
        await asyncio.sleep(0)
        return task


def run(scenario, max_wait_seconds=60):
    async def main():
        bench, entered = Bench(max_wait_seconds), threading.Event()
        gate = bench.pool.call(lambda: entered.set() or bench.gate.wait(60), Lane.LIVE)
        blocker = asyncio.create_task(gate)
        await asyncio.to_thread(entered.wait)
        try:
            await scenario(bench)
        finally:
            bench.gate.set()
            await blocker
            bench.pool.close(60)
        return bench.done

    return asyncio.run(main())


def order_of(*jobs):
    async def scenario(bench):
        tasks = [await bench.queue(*job) for job in jobs]
        bench.gate.set()
        assert await asyncio.gather(*tasks) == [job[0] for job in jobs]

    return run(scenario)


def test_a_live_frame_goes_first_and_a_photo_does_not_wait_for_a_whole_clip():
    done = order_of(("clip", 3), ("photo",), ("recorded", 1, Lane.RECORDED), ("live", 1, Lane.LIVE))
    assert done == ["live", "clip", "photo", "recorded", "clip", "clip"]


def test_a_check_that_has_waited_long_goes_before_a_live_frame(monkeypatch):
    monkeypatch.setattr(pools, "HEAD_START_SECONDS", 0.01)

    async def scenario(bench):
        photo = await bench.queue("photo")
        time.sleep(0.02)
        live = await bench.queue("live", lane=Lane.LIVE)
        bench.gate.set()
        await asyncio.gather(photo, live)

    assert run(scenario) == ["photo", "live"]


def test_only_a_few_clips_are_open_at_once():
    done = order_of(*((clip, 3) for clip in range(12)))
    most = max(len(set(done[:at]) & set(done[at:])) for at in range(len(done)))
    assert most == MAX_PAUSED


def test_cancelled_work_never_starts():
    async def scenario(bench):
        gone, kept = await bench.queue("gone"), await bench.queue("kept")
        gone.cancel()
        await asyncio.wait([gone])
        assert bench.pool.depth == 1
        bench.gate.set()
        await kept

    assert run(scenario) == ["kept"]


def test_work_that_waits_too_long_is_overloaded():
    async def scenario(bench):
        with pytest.raises(Overloaded):
            await (await bench.queue("late"))

    assert run(scenario, max_wait_seconds=0.5) == []


def test_an_error_reaches_its_caller_and_spares_the_thread():
    async def scenario(bench):
        bench.gate.set()
        with pytest.raises(ZeroDivisionError):
            await bench.pool.call(lambda: 1 / 0, Lane.CHECK)
        await (await bench.queue("next"))

    assert run(scenario) == ["next"]

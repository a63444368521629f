import asyncio
import threading
import time
from functools import partial

import pytest

from app.scheduler import Scheduler
from vga_common.work import Lock, checkpoint, tenant


class Spinner:
    """Work that lasts until it is told to finish."""

    def __init__(self, ahead=100, lock=None):
        self.ahead, self.lock = ahead, lock or Lock()
        self.started, self.finish, self.ended = (threading.Event() for _ in range(3))

    def __call__(self):
        try:
            checkpoint(self.ahead)
            with self.lock:
                self.started.set()
                while not self.finish.wait(0.001):
                    checkpoint()
        finally:
            time.sleep(0.02)
            self.ended.set()


async def begun(scheduler, work):
    task = asyncio.ensure_future(scheduler.run("", work))
    assert await asyncio.to_thread(work.started.wait, 30)
    return task


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario(Scheduler(1)), 60))


def test_cancelling_returns_only_when_the_work_has_stopped():
    async def scenario(scheduler):
        task = await begun(scheduler, work := Spinner())
        task.cancel()
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() and work.ended.is_set() and scheduler.free == 1

    run(scenario)


@pytest.mark.parametrize("ahead", [100, 0], ids=["known to be heavy", "turns out heavy"])
def test_cheap_work_overtakes_heavy_work_which_then_goes_on(ahead):
    async def scenario(scheduler):
        task = await begun(scheduler, heavy := Spinner(ahead))
        assert await scheduler.run("another key", tenant) == "another key"
        assert not task.done()
        heavy.finish.set()
        await task

    run(scenario)


def test_work_of_one_class_is_served_in_order():
    order = []

    def step(name):
        checkpoint(100)
        for _ in range(3):
            order.append(name)
            checkpoint()

    async def scenario(scheduler):
        tasks = [await begun(scheduler, first := Spinner())]
        tasks += [asyncio.ensure_future(scheduler.run("", partial(step, name))) for name in "ab"]
        await asyncio.sleep(0.1)
        assert not order
        first.finish.set()
        await asyncio.gather(*tasks)

    run(scenario)
    assert "".join(order) == "aaabbb"


def test_waiting_for_a_lock_takes_no_slot_and_can_be_cancelled():
    async def scenario(scheduler):
        holding = await begun(scheduler, holder := Spinner())
        waiters = [Spinner(0, holder.lock) for _ in range(2)]
        leaving, staying = (asyncio.ensure_future(scheduler.run("", waiter)) for waiter in waiters)
        assert await scheduler.run("", lambda: 7) == 7
        for task in (leaving, holding):
            task.cancel()
            await asyncio.wait([task])
        waiters[1].finish.set()
        await staying
        assert [waiter.started.is_set() for waiter in waiters] == [False, True]
        assert scheduler.free == 1

    run(scenario)


def test_a_failure_reaches_the_caller_and_frees_the_slot():
    async def scenario(scheduler):
        with pytest.raises(ZeroDivisionError):
            await scheduler.run("", lambda: 1 / 0)
        assert scheduler.free == 1

    run(scenario)

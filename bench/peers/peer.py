"""The headline workloads on asyncio or uvloop: peer.py LOOP WORKLOAD OPS."""

import asyncio
import sys
import time
from functools import partial

done = 0


async def ping_pong(ops, timeout=False):
    global done
    ping, pong = asyncio.Queue(1), asyncio.Queue(1)

    async def echo():
        for _ in range(ops):
            await pong.put(await ping.get() + 1)

    async with asyncio.TaskGroup() as group:
        group.create_task(echo())
        for _ in range(ops):
            if timeout:
                async with asyncio.timeout(60):
                    await ping.put(done)
                    done = await pong.get()
            else:
                await ping.put(done)
                done = await pong.get()


async def spawn(ops):
    async def child():
        global done
        done += 1

    for _ in range(ops // 100):
        async with asyncio.TaskGroup() as group:
            for _ in range(100):
                group.create_task(child())


async def workers(ops):
    jobs, slots = asyncio.Queue(64), asyncio.Semaphore(8)

    async def worker():
        global done
        while await jobs.get():
            async with asyncio.timeout(60), slots:
                await asyncio.sleep(0)
                done += 1

    async with asyncio.TaskGroup() as group:
        for _ in range(64):
            group.create_task(worker())
        for job in [1] * ops + [0] * 64:
            await jobs.put(job)


async def parked(event):
    global done
    try:
        await event.wait()
    finally:
        done += 1


async def fan_out(ops, size):
    for _ in range(ops // size):
        event = asyncio.Event()
        async with asyncio.TaskGroup() as group:
            for _ in range(size):
                group.create_task(parked(event))
            await asyncio.sleep(0)
            event.set()


async def cancel_one(ops):
    never = asyncio.Event()
    for _ in range(ops):
        task = asyncio.create_task(parked(never))
        await asyncio.sleep(0)
        task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            pass


async def cancel_many(ops, size):
    never, elapsed = asyncio.Event(), 0
    for _ in range(ops // size):
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(parked(never)) for _ in range(size)]
            await asyncio.sleep(0)
            start = time.perf_counter_ns()
            for task in tasks:
                task.cancel()
        elapsed += time.perf_counter_ns() - start
    return elapsed


WORKLOADS = {
    "ping-pong": ping_pong,
    "timeout": partial(ping_pong, timeout=True),
    "spawn": spawn,
    "workers": workers,
    "fan-out-1k": partial(fan_out, size=1000),
    "fan-out-100k": partial(fan_out, size=100_000),
    "cancel-one": cancel_one,
    "cancel-1k": partial(cancel_many, size=1000),
    "cancel-100k": partial(cancel_many, size=100_000),
}


async def main(name, ops):
    start = time.perf_counter_ns()
    elapsed = await WORKLOADS[name](ops)
    print(done, elapsed or time.perf_counter_ns() - start)


loop, name, ops = sys.argv[1:]
__import__(loop).run(main(name, int(ops)))

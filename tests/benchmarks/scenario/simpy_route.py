"""The ResNet-50 route in SimPy: three stages with queues between them.

Usage: simpy_route.py pools|queues SECONDS. With `pools`, a stage also waits for an output buffer
and for its unit, as on the chip. Prints the frames simulated in a second of CPU time.
"""

import sys
import time

import simpy

STAGES = (("cvu", 0.20e-3), ("mla", 0.67e-3), ("cvu", 0.05e-3))
QUEUE_DEPTH = 4
POOL_BUFFERS = 4


def source(env, queue):
    while True:
        yield queue.put((env.now, None))


def plain_stage(env, seconds, before, after):
    while True:
        frame = yield before.get()
        yield env.timeout(seconds)
        yield after.put(frame)


def pooled_stage(env, seconds, before, after, unit):
    pool = simpy.Container(env, POOL_BUFFERS, init=POOL_BUFFERS)
    while True:
        pushed, lender = yield before.get()
        yield pool.get(1)
        with unit.request() as turn:
            yield turn
            yield env.timeout(seconds)
        if lender:
            lender.put(1)
        yield after.put((pushed, pool))


def sink(env, queue, latencies):
    while True:
        pushed, lender = yield queue.get()
        latencies.append(env.now - pushed)
        if lender:
            lender.put(1)


def main():
    env = simpy.Environment()
    queues = [simpy.Store(env, QUEUE_DEPTH) for _ in range(len(STAGES) + 1)]
    units = {unit: simpy.Resource(env) for unit, _ in STAGES}
    latencies = []
    env.process(source(env, queues[0]))
    for (unit, seconds), before, after in zip(STAGES, queues, queues[1:]):
        if sys.argv[1] == "pools":
            env.process(pooled_stage(env, seconds, before, after, units[unit]))
        else:
            env.process(plain_stage(env, seconds, before, after))
    env.process(sink(env, queues[-1], latencies))
    start = time.process_time()
    env.run(until=float(sys.argv[2]))
    print(len(latencies) / (time.process_time() - start))


if __name__ == "__main__":
    main()

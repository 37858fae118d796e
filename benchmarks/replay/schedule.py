"""When a run would end: Snakemake starts one job at a time, whenever the cores that it asks for are free."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.replay.costs import Pool, Step, stages


@dataclass(frozen=True)
class Overheads:
    start_up: float
    """Snakemake's seconds before and after the jobs."""
    per_job: float
    """Its serial seconds for each."""
    pool: Pool


def replay(steps: Sequence[Step], scales: Sequence[float], cores: int, overheads: Overheads) -> float:
    """The seconds for inputs of so many times the sample's size. An input's stages follow each other."""
    once = [step for step in steps if not step.sample.subject]  # such as the ontology and the report
    shared = sum(overheads.per_job + step.seconds(sum(scales), cores, overheads.pool) for step in once)
    in_turn = stages([step for step in steps if step.sample.subject], cores)
    waiting = [(-scale, 0) for scale in scales]  # the largest input first
    running: list[tuple[float, int, float, int]] = []
    now, free = 0.0, cores
    while waiting or running:
        for job in sorted(waiting):
            scale, stage = -job[0], in_turn[job[1]]
            if free and (threads := sum(step.threads(scale, cores) for step in stage)) <= free:
                waiting.remove(job)
                now, free = now + len(stage) * overheads.per_job, free - threads
                seconds = max(step.seconds(scale, cores, overheads.pool) for step in stage)
                heapq.heappush(running, (now + seconds, threads, *job))
        end, threads, order, index = heapq.heappop(running)
        now, free = max(now, end), free + threads
        if index + 1 < len(in_turn):
            waiting.append((order, index + 1))
    return overheads.start_up + shared + now

"""Simulates the NCCL calls of a job with tensor, pipeline and data parallelism."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

MICROBATCHES = 4
MIB = 1 << 20


@dataclass(frozen=True)
class Call:
    collective: str
    group: str
    size: int
    peers: tuple[int, ...]  # the ranks that must make the call, including the caller


@dataclass(frozen=True)
class Layout:
    tensor: int = 1
    pipeline: int = 1
    data: int = 4

    @property
    def ranks(self) -> range:
        return range(self.tensor * self.pipeline * self.data)

    def get_stage(self, rank: int) -> int:
        return rank // (self.tensor * self.data)

    def get_step_calls(self, rank: int) -> list[Call]:
        """Returns `rank`'s calls of one step in order. Later stages have more layers and calls."""
        stage, stride = self.get_stage(rank), self.tensor * self.data
        shards = self._get_group_ranks(rank, 1, self.tensor)
        replicas = self._get_group_ranks(rank, self.tensor, self.data)
        stages = self._get_group_ranks(rank, stride, self.pipeline)

        def make_all_reduce(name: str, peers: tuple[int, ...], size: int) -> list[Call]:
            return [Call("all_reduce", f"{name}{peers[0]}", size, peers)] if peers[1:] else []

        def make_transfer(collective: str, peer_rank: int) -> list[Call]:
            pair = (min(rank, peer_rank), max(rank, peer_rank))
            return [Call(collective, f"pp{stages[0]}", MIB, pair)] if peer_rank in stages else []

        layers = make_all_reduce("tp", shards, 16 * MIB) * (2 + stage)
        forward = (
            make_transfer("recv", rank - stride) + layers + make_transfer("send", rank + stride)
        )
        backward = (
            make_transfer("recv", rank + stride) + layers + make_transfer("send", rank - stride)
        )
        end_stages = tuple(sorted({stages[0], stages[-1]}))
        return (
            forward * MICROBATCHES
            + backward * MICROBATCHES
            + make_all_reduce("dp", replicas, 400 * MIB)
            + (make_all_reduce("embedding", end_stages, 100 * MIB) if rank in end_stages else [])
            + make_all_reduce("world", tuple(self.ranks), 4)
        )

    def get_calls_until_hang(
        self, stopped_rank: int, stop_index: int, host_waits: Callable[[Call], bool]
    ) -> dict[int, list[Call]]:
        """Returns the calls that each rank issues if `stopped_rank` halts before `stop_index`.

        NCCL calls are asynchronous, so a host continues until `host_waits` is true for a call.
        """
        steps = {rank: self.get_step_calls(rank) for rank in self.ranks}
        steps[stopped_rank] = steps[stopped_rank][:stop_index]
        completed_counts: Counter[int] = Counter()

        def is_next_call(rank: int, call: Call) -> bool:
            next_calls = steps[rank][completed_counts[rank] :][:1]
            return [(next_call.group, next_call.peers) for next_call in next_calls] == [
                (call.group, call.peers)
            ]

        while ready := [
            call
            for rank, calls in steps.items()
            for call in calls[completed_counts[rank] :][:1]
            if all(is_next_call(peer, call) for peer in call.peers)
        ]:
            completed_counts.update(ready[0].peers)

        def count_issued_calls(rank: int) -> int:
            pending = range(completed_counts[rank], len(steps[rank]))
            return next((i + 1 for i in pending if host_waits(steps[rank][i])), len(steps[rank]))

        return {rank: calls[: count_issued_calls(rank)] for rank, calls in steps.items()}

    @staticmethod
    def _get_group_ranks(rank: int, stride: int, length: int) -> tuple[int, ...]:
        first = rank - rank // stride % length * stride
        return tuple(range(first, first + length * stride, stride))

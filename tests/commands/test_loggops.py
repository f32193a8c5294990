"""The abstract machine gives LogGOPSim's times."""

import heapq
import itertools
import random

from support import SHARED, Case, needs_shared, read_tsv

CASES = SHARED / "peers/loggops"

# Worked from the rules, with each of LogGOPSim's faults put right.
CORRECTED = {
    ("quirk_zero_bytes.goal", "2500"): [1500, 1500 + 2500 + 1500],
    ("quirk_zero_bytes.goal", "700"): [300, 300 + 700 + 300],
    ("quirk_cross_cpu.goal", "2500"): [10000 + 3000],
    ("quirk_short_receive.goal", "2500"): [1005500 + 5000000, 1005500, 1001500],
}


def random_schedule(rng, ranks):
    """Ops are [kind, size, peer, tag, needs]. Needs point backwards in one global order."""
    ops = [[] for _ in range(ranks)]

    def add(rank, *op):
        earlier = range(len(ops[rank]))
        needs = rng.sample(earlier, min(len(earlier), rng.choice([0, 1, 1, 2])))
        ops[rank].append([*op, [(need, rng.random() < 0.25) for need in needs]])

    for tag in range(rng.randint(1, 25)):
        sender, receiver = rng.sample(range(ranks), 2)
        size = rng.choice([1, 1, 100, 5000])
        add(sender, "send", size, receiver, tag)
        add(receiver, "recv", size, sender, tag)
        if rng.random() < 0.5:
            add(rng.randrange(ranks), "calc", rng.choice([0, 500, 1000, 4000]), 0, 0)
    return ops


def goal_text(ops):
    lines = [f"num_ranks {len(ops)}"]
    for rank, own in enumerate(ops):
        lines.append(f"rank {rank} {{")
        for index, (kind, size, peer, tag, needs) in enumerate(own):
            message = f"{size}b {'to' if kind == 'send' else 'from'} {peer} tag {tag}"
            lines.append(f"l{index}: {kind} {size if kind == 'calc' else message}")
            lines += [f"l{index} {'i' * early}requires l{need}" for need, early in needs]
        lines.append("}")
    return "\n".join(lines) + "\n"


def plain_model(ops, L, o, g, G, big_o, S):
    """The published rules, with one queue in which a blocked event is simply queued again."""
    cpu, tx, rx = ([0] * len(ops) for _ in range(3))
    unmet = [[len(op[4]) for op in own] for own in ops]
    queue, waiting, order = [], {}, itertools.count()
    released = [(rank, i) for rank, own in enumerate(ops) for i, op in enumerate(own) if not op[4]]

    def tell(rank, index, early):
        for later, op in enumerate(ops[rank]):
            if (index, early) in op[4]:
                unmet[rank][later] -= 1
                released.extend([(rank, later)] * (not unmet[rank][later]))

    def meet(now, tag, side, who):
        sides = waiting.setdefault(tag, {})
        sides[side] = who
        if len(sides) == 2:
            tell(*sides["recv"], False)
            sender, index = sides["send"]
            if ops[sender][index][1] > S:
                cpu[sender], tx[sender] = max(cpu[sender], now), max(tx[sender], now)
                tell(sender, index, False)

    while True:
        released.sort(key=lambda at: (at[0], "src".index(ops[at[0]][at[1]][0][0])))
        for rank, index in released:
            kind = ops[rank][index][0]
            start = max(cpu[rank], tx[rank] if kind == "send" else 0)
            heapq.heappush(queue, (start, next(order), kind, rank, index))
        released.clear()
        if not queue:
            return cpu
        now, number, kind, rank, index = heapq.heappop(queue)
        _, size, peer, tag, _ = ops[rank][index]
        free = {"recv": 0, "calc": cpu[rank], "send": max(cpu[rank], tx[rank]),
                "arrival": max(cpu[peer], rx[peer])}[kind]
        if free > now:
            heapq.heappush(queue, (free, number, kind, rank, index))
        elif kind == "arrival":
            cpu[peer], rx[peer] = now + o + (size - 1) * max(big_o, G), now + g + (size - 1) * G
            meet(now, tag, "send", (rank, index))
        elif kind == "recv":
            tell(rank, index, True)
            meet(now, tag, "recv", (rank, index))
        else:
            cpu[rank] = now + (size if kind == "calc" else o + (size - 1) * big_o)
            if kind == "send":
                tx[rank] = now + g + (size - 1) * G
                heapq.heappush(queue, (now + o + L, next(order), "arrival", rank, index))
            tell(rank, index, True)
            if kind == "calc" or size <= S:
                tell(rank, index, False)


class Loggops(Case):
    def nanoseconds(self, path, values):
        machine = ",".join(f"{key}={value}" for key, value in zip("LogGOS", values))
        return [round(time * 1000, 3) for time in self.finishes(path, "--loggops", machine)]

    @needs_shared
    def test_each_rank_finishes_when_loggopsim_says(self):
        for entry in read_tsv(CASES / "expected.tsv"):
            expected = CORRECTED[entry["file"], entry["L"]] if "quirk" in entry["file"] else \
                [int(time) for time in entry["finish_ns"].split(",")]
            found = self.nanoseconds(CASES / entry["file"], [entry[key] for key in "LogGOS"])
            self.assertEqual(found, expected, entry)

    def test_random_schedules_agree_with_a_plain_model(self):
        for seed in range(150):
            rng = random.Random(seed)
            ops = random_schedule(rng, rng.randint(2, 5))
            values = [rng.choice([0, 500, 2500]), rng.choice([0, 500, 1500]),
                      rng.choice([0, 1000, 4000]), rng.choice([0, 1, 6]), rng.choice([0, 2]), 1000]
            path = self.write("random.goal", goal_text(ops))
            self.assertEqual(self.nanoseconds(path, values), plain_model(ops, *values), seed)

    def test_fractions_of_a_nanosecond_count(self):
        row = self.row("bench", "latency", "--loggops", "L=1000,o=100,g=0,G=0.08", "--sizes", 10001)
        self.close(row["time_us"], 1 + 2 * 0.1 + 0.8)

    def test_collectives_meet_their_textbook_costs(self):
        machine = ["--loggops", "L=1000,o=0,g=0,G=0,S=1GiB", "--nodes", 16, "--sizes", 1024]
        for name, algorithm, latencies in (
                ("barrier", "dissemination", 4), ("bcast", "binomial", 1 * 4),
                ("reduce", "binomial", 4), ("allreduce", "recursive-doubling", 4),
                ("allreduce", "rabenseifner", 8), ("allreduce", "ring", 30),
                ("allgather", "ring", 15), ("allgather", "bruck", 4), ("alltoall", "pairwise", 15),
                ("alltoall", "bruck", 4), ("reduce_scatter", "ring", 15), ("gather", "linear", 1),
                ("scan", "recursive-doubling", 4)):
            row = self.row("bench", name, *machine, "--algorithm", algorithm, "--per-rank")
            self.assertEqual(max(row["rank_finish_us"]), latencies, (name, algorithm))

    def test_its_keys_can_be_swept(self):
        rows = self.rows("bench", "latency", "--loggops", "L=9,o=0,g=0", "--sizes", 1,
                         "--vary", "loggops.L=1000,3000")
        self.assertEqual([(row["loggops.L"], row["time_us"]) for row in rows],
                         [(1000, 1), (3000, 3)])

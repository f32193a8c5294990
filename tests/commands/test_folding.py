"""NCCL's two shortcuts, against the run that simulates every rank and every chunk."""
import os
import random

from support import Case, settings

NCCL = ["--mpi", "nccl-2", "--memory", "device"]
ONCE = ["--iterations", 1, *settings(bench__warm_up="no")]
DRAWS = int(os.environ.get("FOLD_DRAWS", 16))


def draw_job(draw):
    ppn = draw.choice([1, 2, 4, 8])
    tree = ["--algorithm", "nccl-tree", "--nodes", draw.randint(30, 40 + 40 // ppn)]
    few = ["--nodes", max(draw.randint(5, 12), 6)]  # no two nodes of a ring of 5 are alike
    width = draw.choice([1, 2])
    name, most, options = draw.choice([
        ("allreduce", 32, tree),
        ("data-parallel", 8, [*tree, *settings(pattern__stages=3, pattern__compute="300us")]),
        ("allreduce", 64, ["--algorithm", "nccl-ring", *few]),
        (draw.choice(["allgather", "reduce_scatter"]), 2, few),
        ("hybrid-parallel", 16,
         ["--algorithm", "nccl-ring", "--nodes", 6 * width,
          *settings(pattern__group=width * ppn, pattern__tensor=ppn, pattern__stages=2,
                    pattern__layers=1, pattern__compute="2ms", pattern__gradients="16MiB")]),
    ])
    even = 16 * ppn * few[1]
    size = draw.randint(most << 17, most << 20) // even * even
    return [name, "--on", draw.choice(["dgx-h100", "dgx-a100"]), "--ppn", ppn, "--sizes", size,
            *options, *settings(fabric__switch__ports=64), *NCCL, *ONCE]


class Folding(Case):
    def fold(self, *job):
        answer = self.document("bench", *job, "--vary", "bench.fold=no,yes")
        return *answer["rows"], " ".join(answer["warnings"])

    def test_a_folded_job_is_within_one_percent(self):
        for seed in range(DRAWS):
            job = draw_job(random.Random(seed))
            with self.subTest(job=" ".join(map(str, job))):
                exact, folded, said = self.fold(*job)
                self.assertIn("stand in for those that do alike", said)
                for field in ("time_us", "time_max_us", "cpu_wait_us"):
                    self.assertAlmostEqual(folded[field] / exact[field], 1, delta=0.01, msg=field)

    def test_the_seam_of_an_odd_ring_holds_up_only_the_nodes_near_it(self):
        exact, folded, said = self.fold("allreduce", "--on", "dgx-h100", *NCCL, *ONCE, "--nodes",
                                        11, "--ppn", 8, "--sizes", 55639936, "--algorithm",
                                        "nccl-ring")
        self.assertIn("stand in for those that do alike", said)
        self.assertAlmostEqual(folded["time_us"] / exact["time_us"], 1, delta=0.01)

    def test_a_folded_trees_error_is_stated(self):
        job = ["bench", "allreduce", "--on", "dgx-h100", *NCCL, *ONCE, "--nodes", 64, "--ppn", 1,
               "--sizes", "16MiB", "--algorithm", "nccl-tree"]
        self.warned([*job, *settings(bench__fold="yes")], "a tree's time by about 2%")

    def test_later_iterations_and_every_ranks_time_follow(self):
        exact, folded, _ = self.fold("allreduce", "--on", "dgx-h100", *NCCL, "--nodes", 8, "--ppn",
                                     2, "--sizes", "16MiB", "--algorithm", "nccl-ring",
                                     "--iterations", 3, "--per-rank")
        self.assertAlmostEqual(folded["time_us"] / exact["time_us"], 1, delta=0.01)
        for own, true in zip(folded["rank_finish_us"], exact["rank_finish_us"], strict=True):
            self.assertAlmostEqual(own / true, 1, delta=0.01)

    def test_a_job_without_the_symmetry_is_simulated_whole(self):
        job = ["--on", "dgx-h100", *NCCL, *ONCE, "--nodes", 12, "--ppn", 2, "--sizes", "256KiB"]
        for options, reason in (
                (["allreduce", *settings(node__speeds="1,1,1,0.5")], "ring or a tree differ"),
                (["allreduce", "--algorithm", "nccl-ring", "--placement", "random",
                  *settings(fabric__leaf_ports=4, fabric__oversubscription=4)], "crowd some links"),
                (["allreduce", "--algorithm", "nccl-ring",
                  *settings(fabric__switch__ports=8, fabric__link__latency="20us")],
                 "latencies between its nodes differ"),
                (["allreduce", "--algorithm", "nccl-ring", "--path", "staged",
                  *settings(mpi__device__eager_limit="256")], "through host memory"),
                (["allreduce", "--env", "NCCL_IB_DISABLE=1"], "over TCP"),
                (["allreduce", *settings(mpi__matching="instant")], "instant matching"),
                (["allreduce", *settings(node__nic__cache__connections=1)], "adapter's cache"),
                (["allreduce", "--load", "noise"], "do not keep their cores"),
                (["allreduce", "--model", "packet"], "packets are followed"),
                (["bcast"], "neither NCCL's ring nor its tree")):
            with self.subTest(reason=reason):
                exact, folded, said = self.fold(*options, *job)
                self.assertIn(reason, said)
                self.assertEqual(folded["time_us"], exact["time_us"])

    def test_trains_to_the_peer_switches_are_within_one_percent(self):
        for seed in range(DRAWS):
            draw = random.Random(seed)
            name = draw.choice(["allreduce", "tensor-parallel", "data-parallel"])
            algorithm = f"nccl-nvls channels={draw.choice([1, 4, 16])}"
            chunks, trains = self.rows(
                "bench", name, "--on", "dgx-h100", *NCCL, *ONCE, "--nodes", 1, "--ppn",
                draw.randint(3, 8), "--sizes", 4 * draw.randint(1 << 18, 1 << 24), "--algorithm",
                algorithm, "--vary", "mpi.nccl.trains=no,yes")
            self.assertAlmostEqual(trains["time_us"] / chunks["time_us"], 1, delta=0.01)

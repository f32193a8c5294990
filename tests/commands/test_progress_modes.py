"""What each progress mode does to the benchmarks, against closed forms."""

import math

from support import STAR, Case, settings

MODES = ["spin", "yield", "poll:20us", "interrupt", "thread", "offload"]
READ = ["bench", "remote-read", *STAR, "--sizes", 0, *settings(bench__request_size=0)]


def polling(intervals_us):
    return ["--progress", ",".join(f"poll:{interval:.3f}us" for interval in intervals_us)]


class Reads(Case):
    def test_checking_every_t_adds_half_of_t_whatever_the_gap(self):
        intervals = (0.2, 10, 100, 1000, 50000)
        for gap in ("1us", "100us", "10ms"):
            rows = self.rows(*READ, *polling(intervals), *settings(bench__gap=gap))
            self.all_close([row["time_us"] - 4 for row in rows], [t / 2 for t in intervals], 0.05)
            self.all_close([row["p50_us"] for row in rows], [4 + t / 2 for t in intervals], 0.05)
            self.all_close([row["p99_us"] for row in rows], [4 + t * 0.99 for t in intervals], 0.02)

    def test_the_interval_covers_half_of_t(self):
        rows = [self.row(*READ, *polling([100]), "--seed", seed, *settings(bench__precision=0.05))
                for seed in range(60)]
        self.assertGreaterEqual(sum(row["ci_low_us"] < 54 < row["ci_high_us"] for row in rows), 51)

    def test_the_best_interval_is_the_root_of_twice_the_check_times_the_gap(self):
        check, gap, service = 0.5, 400, 3
        best = math.sqrt(2 * check * gap)
        intervals = [best * 1.25 ** step for step in range(-5, 6)]
        work = [row["useful_work"] for row in self.rows(*READ, *polling(intervals), *settings(
            mpi__check_overhead=f"{check}us", bench__gap=f"{gap}us", bench__service=f"{service}us",
            bench__precision=0.005))]
        self.all_close(work, [gap / (gap * (1 + check / t) + 2 * service + 4 + t / 2)
                              for t in intervals], 0.002)
        self.assertEqual(intervals[work.index(max(work))], best)

    def test_the_target_keeps_what_the_mode_leaves_it(self):
        spin, interrupt = self.rows(*READ, "--progress", "spin,interrupt",
                                    *settings(bench__service="50us"))
        self.assertEqual((spin["target_useful"], spin["useful_work"]), (0, 0))
        self.close(interrupt["useful_work"], 100 / (100 + 50 + 54), 0.01)
        one_sided = self.row(*READ[:-2], "--progress", "offload",
                             *settings(bench__read="one-sided"))
        self.close(one_sided["target_useful"], 1)
        self.close(one_sided["useful_work"], 100 / 104)

    def test_work_per_dollar_counts_each_rank_at_its_nodes_speed(self):
        row = self.row(*READ, "--ppn", 3, "--progress", "interrupt", *settings(
            node__speeds="1, 0.5", node__price=2000, node__nic__price=0, fabric__link__price=0,
            fabric__switch__price=0))
        self.close(row["work_per_kusd"], row["useful_work"] * 4.5 / 4)

    def test_one_read_in_each_round_waits_for_a_competitor(self):
        """The target is there for a slice, in which it serves a read for each gap and round trip.
        The next read waits for the competitor's slice, less the gap before it."""
        for gap in (50, 400):
            row = self.row("bench", "remote-read", *STAR, "--sizes", 0, "--load", "cpu",
                           *settings(load__competitor__first_rank=1, bench__gap=f"{gap}us"))
            self.close(row["time_us"], 4 + (4000 - gap) / (4000 / (gap + 4) + 1), 0.05)
            self.close(row["p50_us"], 4, 0.01)


class Modes(Case):
    def test_a_large_receive_overlaps_only_if_something_else_moves_it(self):
        spin, offload = self.rows("bench", "overlap", "--on", "ib-hdr", "--sizes", "4MiB",
                                  "--progress", "spin,offload")
        self.assertLess(spin["overlap"], 0.2)
        self.assertGreater(offload["overlap"], 0.9)

    def test_interrupts_cost_latency_and_save_spinning(self):
        for name in ("latency", "remote-read"):
            spin, interrupt = self.rows("bench", name, "--on", "ib-hdr", "--sizes", 8,
                                        "--progress", "spin,interrupt")
            self.assertGreater(interrupt["time_us"], spin["time_us"])
            self.assertLess(interrupt["cpu_spinning_us"], spin["cpu_spinning_us"])

    def test_every_mode_runs_every_benchmark_and_accounts_for_its_time(self):
        commands = [[name] for name in self.benchmarks_of_one_job()
                    if not name.endswith("-device")]
        for command in [*commands, ["remote-read", *settings(bench__read="one-sided")]]:
            rows = self.rows("bench", *command, "--on", "gige,ib-hdr", "--nodes", 3, "--ppn", 2,
                             "--sizes", "8,100000", "--progress", ",".join(MODES),
                             "--iterations", 2)
            self.assertEqual(len(rows), 4 * len(MODES))
            for row in rows:
                spent = row.get("compute_us", 0) + sum(
                    row[f"cpu_{bucket}_us"] for bucket in ("overhead", "wait", "stolen"))
                self.assertGreater(row["time_us"], 0, row)
                if command[0] not in ("latency", "bandwidth", "bibandwidth", "message-rate",
                                      "incast"):
                    self.assertAlmostEqual(spent / row["time_us"], 1, 4, row)

"""Loads against closed forms: their intensity, noise, other jobs' traffic and copies."""

import math

from support import STAR, Case, settings

# Two nodes on each of two switches. Ours get one on each side, and so do the other jobs.
DUMBBELL = """base = "ideal-100g";
fabric = { topology = "graph"; hosts = ["a", "b", "c", "d"]; link = { bandwidth = "1 GB/s"; };
  links = ({ from = "a"; to = "left"; }, { from = "b"; to = "left"; },
           { from = "c"; to = "right"; }, { from = "d"; to = "right"; },
           { from = "left"; to = "right"; }); };"""
SLOT = ["--on", "ideal-100g", *settings(fabric__link__bandwidth="100GB/s",
                                        node__nic__slot="pcie3-x8")]
STREAM = ["--sizes", "16MB", *settings(bench__precision=0.005)]


def mean_of_largest_delay(ranks, hits):
    """E[max] over ranks, each delayed by a Poisson number of exponentials of mean 1."""
    def below(delay):
        return sum(math.exp(-hits) * hits ** n / math.factorial(n) *
                   (1 - sum(math.exp(-delay) * delay ** k / math.factorial(k) for k in range(n)))
                   for n in range(8))
    return sum(1 - below((step + 0.5) / 50) ** ranks for step in range(1000)) / 50


class Intensity(Case):
    def test_a_rank_gets_its_share_among_fractions_of_competitors(self):
        rows = self.rows("replay", self.trace("compute 1e10"), *STAR, "--load", "cpu",
                         "--vary", "load.intensity=0,0.25,1,2.5",
                         *settings(load__competitor__context_switch=0))
        self.all_close([row["time_us"] for row in rows], [1e7, 1.25e7, 2e7, 3.5e7], 0.001)

    def test_noise_comes_that_many_times_as_often(self):
        rows = self.rows("replay", self.trace("compute 1e11"), *STAR, "--load", "noise",
                         "--vary", "load.intensity=0.5,10")
        for row, times in zip(rows, (0.5, 10)):
            self.close(row["cpu_stolen_us"], 1e8 / (1 - 0.005 * times) / (1 - 0.01 * times) - 1e8,
                       0.02)

    def test_none_is_idle(self):
        idle, busy = self.rows("bench", "allreduce", "--on", "ib-hdr", "--nodes", 4, "--sizes", 8,
                               "--load", "idle,busy", *settings(load__intensity=0))
        self.assertEqual(idle["time_us"], busy["time_us"])

    def test_too_much_or_too_little_is_refused(self):
        for intensity, phrase in ((100, "no time"), (1e-9, "too small"), (-1, "negative")):
            self.refused(["bench", "latency", *STAR, "--load", "noise",
                          *settings(load__intensity=intensity)], "load.intensity", phrase)


class Noise(Case):
    def test_an_allreduce_waits_for_the_largest_delay(self):
        """10 ms of compute meets, on average, 0.1 interruptions of 10 us."""
        steps = 200
        load = self.write("rare.cfg", 'daemon = { period = "100 ms"; duration = "10 us"; '
                                      'lengths = "exponential"; };')
        for ranks in (4, 16, 64):
            trace = self.trace(*["compute 1e7; allreduce 1 0;" * steps] * ranks)
            idle, noisy = self.rows("replay", trace, "--on", "ideal-100g", "--load", f"idle,{load}",
                                    *settings(fabric__link__latency="1ns"))
            self.close((noisy["time_us"] - idle["time_us"]) / steps,
                       10 * mean_of_largest_delay(ranks, 0.1), 0.05)

    def listed(self, text, *options):
        self.write("loads/list.txt", text)
        load = self.write("loads/measured.cfg", 'interruptions = { file = "list.txt"; };')
        return ["replay", self.trace("compute 1e9"), *STAR, "--load", load, *options]

    def test_a_measured_list_takes_its_share_however_it_is_written(self):
        """Gaps of 0.9 and 0.3 ms, so one of 0.6 ms before it repeats: 0.6 ms lost of 2.4."""
        for text, *options in (
                ("# ns\n5000000 100000\n6000000 200000\n6500000 300000\n",),
                ("start,length\r\n0,100\r\n1e3,200\r\n\r\n1500,300", "--set",
                 "load.interruptions.unit=1us"),
                ("\ufeff0 s\t100 us\n1ms 200µs # a daemon\n1.5 ms; 0.3 ms\n",)):
            self.close(self.row(*self.listed(text, *options))["time_us"], 1e6 / 0.75, 0.001)
        twice = self.row(*self.listed(text, *settings(load__intensity=2)))
        self.close(twice["time_us"], 2e6, 0.001)

    def test_a_faulty_list_is_refused(self):
        for text, *phrases in (("0 10\n5 10\n", "list.txt:2", "in order"),
                               ("0 10\n50\n", "list.txt:2", "a start and a length"),
                               ("0 10\n50 1 2\n", "list.txt:2", "more than two"),
                               ("0 10\n50 -1\n", "list.txt:2", "cannot read"),
                               ("0 10\n50 1 parsec\n", "list.txt:2", "unit"),
                               ("0 10\n1e30 1\n", "list.txt:2", "12 hours"),
                               ("0,10\n#DIV/0!,10\n90,1\n", "list.txt:2", "spreadsheet"),
                               ("0;10\n1.500;10\n", "list.txt:2", "thousands"),
                               ("0 10\n", "at least two"), ("", "at least two")):
            self.refused(self.listed(text), "measured.cfg:1", *phrases)


class Traffic(Case):
    def share(self, *options):
        idle, loaded = self.rows("bench", "bandwidth", *STREAM, *options)
        return loaded["bandwidth_MBps"] / idle["bandwidth_MBps"]

    def dumbbell(self):
        return ["--on", self.write("dumbbell.cfg", DUMBBELL), "--load", "idle,network"]

    def test_a_stream_gets_what_the_neighbours_leave_and_at_least_half(self):
        """Half of an incast's bursts go our way."""
        for pattern, intensity, left in (("uniform", 0.5, 0.75), ("uniform", 2, 0.5),
                                         ("all-to-all", 0.4, 0.8), ("incast", 0.6, 0.85)):
            self.close(self.share(*self.dumbbell(), *settings(load__network__pattern=pattern,
                                                              load__intensity=intensity)),
                       left, 0.02)

    def test_a_trace_repeats_at_its_own_pace_times_the_intensity(self):
        """Each way it sends for 1 ms in 5."""
        goal = "num_ranks 2\n" + "".join(
            f"rank {rank} {{\nl1: calc 4000000\nl2: send 1000000b to {1 - rank} tag 0\n"
            f"l3: recv 1000000b from {1 - rank} tag 0\nl2 requires l1\nl3 requires l1\n}}\n"
            for rank in (0, 1))
        trace = self.write("other.goal", goal)
        for intensity, left in ((1, 0.8), (2, 0.6), (20, None)):
            share = self.share(*self.dumbbell(), *settings(load__network__trace=trace,
                                                           load__intensity=intensity))
            self.close(share, left or 0.5, 0.02)

    def test_copies_halve_a_stream_while_either_slot_has_one(self):
        """A copy that shares its slot takes twice as long, so each slot has one for 2 u."""
        clear = (1 - 2 * 0.25) ** 2
        self.close(self.share(*SLOT, "--load", "idle,pcie", *settings(load__intensity=0.5)),
                   clear + (1 - clear) / 2, 0.03)

    def test_a_small_message_waits_for_half_a_packet_when_it_meets_a_burst(self):
        """Three links take 1.5 us, and 0.2 us more for the quarter of the time that has a burst.
        Each way has its own bursts, and fewer round trips are made during them."""
        _, loaded = self.rows("bench", "latency", *self.dumbbell(), "--sizes", 0,
                              *settings(load__intensity=0.5, load__network__message="100kB",
                                        fabric__link__mtu=400, bench__precision=0.001))
        self.close(loaded["p50_us"], 1.5, 0.01)
        self.close(loaded["p99_us"], 1.7, 0.01)
        trips_a_microsecond = 9 / 16 / 3.0 + 6 / 16 / 3.2 + 1 / 16 / 3.4
        self.close(loaded["time_us"] - 1.5, 1 / trips_a_microsecond / 2 - 1.5, 0.05)

    def test_two_nodes_of_a_catalogue_system_feel_every_kind(self):
        idle, apart, *loaded = (
            self.row("bench", "latency", "--on", "ib-hdr", "--sizes", "1MiB", "--load", *load)
            for load in (["idle"], ["network", *settings(load__intensity=0.001)], ["network"],
                         ["pcie"]))
        self.close(apart["time_us"], idle["time_us"], 0.05)
        for row in loaded:
            self.assertGreater(row["time_us"], 1.15 * idle["time_us"])
            self.assertGreater(row["p99_us"], 1.4 * idle["time_us"])

    def test_a_short_replay_meets_traffic_from_its_start_and_counts_only_its_own(self):
        row = self.row("replay", self.trace("send 1 0 1e5 2", "recv 0 0 1e5 2"),
                       *self.dumbbell()[:3], "network", *settings(load__intensity=2))
        self.close(row["time_us"], 200, 0.03)
        self.assertEqual(max(link["bytes"] for link in row["busiest_links"]), 1e5)

    def test_the_seed_decides(self):
        def time(seed):
            return self.row("bench", "latency", "--on", "ib-hdr", "--sizes", "1MiB",
                            "--load", "busy", "--iterations", 100, "--seed", seed)["time_us"]
        self.assertEqual(time(1), time(1))
        self.assertNotEqual(time(1), time(2))

    def test_a_deadlock_is_still_found(self):
        self.refused(["replay", self.trace("recv 1 0 8", "recv 0 0 8"), "--on", "ib-hdr",
                      "--load", "busy"], "rank 0", status=3)

    def test_traffic_that_cannot_apply_is_refused_or_warned_of(self):
        bench = ["bench", "latency", "--sizes", 8, "--iterations", 10]
        self.refused([*bench, "--loggops", "L=1", "--load", "network"], "no links or slots")
        for options, phrase in (
                (["--loggops", "L=1", "--load", "busy"], "left out"),
                (["--on", "ib-hdr", "--model", "loggp", "--load", "pcie"], "left out"),
                (["--on", "ib-hdr", "--nodes", 1, "--ppn", 2, "--load", "network"], "one node"),
                ([*STAR, "--load", "network"], "single switch"),
                ([*STAR, "--load", "pcie"], "node.nic.slot"),
                (["--on", "ib-hdr", "--load", "network", *settings(load__network__job_nodes=4)],
                 "load.network.pattern is uniform")):
            self.warned([*bench, *options], phrase)
        self.refused([*bench, *self.dumbbell()[:2], "--load", "network", "--nodes", 4],
                     "0 to spare")
        for trace, phrase in (("absent.txt", "absent.txt"),
                              (self.trace("compute 1", "compute 1"), "sends nothing")):
            self.refused([*bench, *self.dumbbell(), *settings(load__network__trace=trace)],
                         "load.network.trace", phrase)


class Draws(Case):
    def replay(self, compute, *options):
        load = self.write("tick.cfg", 'tick = { period = "10 ms"; duration = "6 ms"; };')
        return self.document("replay", self.trace(f"compute {compute}"), *STAR, "--load", load,
                             *options)

    def test_the_interval_holds_the_true_median_19_times_in_20(self):
        """1 ms of work is done in 1 ms at 30% of the phases, in 7 ms at 10%, and at the rest in
        1 to 7 ms, evenly. So the median is 3 ms."""
        held = 0
        for seed in range(1, 41):
            document = self.replay(1e6, "--seed", seed)
            (row,) = document["rows"]
            held += row["ci_low_us"] <= 3000 <= row["ci_high_us"]
            self.assertTrue(6999 < row["p99_us"] <= row["time_high_us"])
            self.assertFalse(row["converged"])
            self.assertIn("budget of draws", document["warnings"][0])
        self.assertGreaterEqual(held, 35)

    def test_draws_stop_once_the_interval_is_tight(self):
        document = self.replay(4e8)
        (row,) = document["rows"]
        self.assertEqual((row["draws"], row["converged"], document["warnings"]), (31, True, []))
        self.assertLessEqual(row["ci_high_us"] - row["ci_low_us"], 0.04 * row["time_us"])

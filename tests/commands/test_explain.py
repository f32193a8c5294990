"""explain: an operation's stages against closed forms, and against bench's total."""

import csv
import io

from support import STAR, Case, settings

# Every stage has a delay of its own. In microseconds, a byte takes 0.001 on a link.
PARTS = [*STAR, "--progress", "spin", *settings(
    mpi__matching="on-arrival", mpi__call_overhead="70ns", node__nic__send_overhead="110ns",
    node__nic__receive_overhead="130ns", node__nic__latency="170ns", node__bus__latency="190ns",
    node__nic__inline_limit="1MiB", fabric__switch__latency="230ns")]
FLIGHT = 2 * (0.19 + 0.17 + 1) + 0.23


class Explain(Case):
    def stages(self, *arguments):
        return {stage["name"]: stage["time_us"]
                for stage in self.row("explain", *arguments)["stages"]}

    def test_each_stage_of_a_message_is_its_setting(self):
        expected = {"library (send)": 0.07, "doorbell": 0.11, "bus (send)": 0.19,
                    "NIC (send)": 0.17, "link 1": 1, "switch 1": 0.23, "link 2": 1,
                    "NIC (receive)": 0.17, "bus (receive)": 0.19, "transfer": 0.5,
                    "completion": 0.13}
        stages = self.stages("latency", *PARTS, "--sizes", 500)
        self.assertEqual(list(stages), list(expected))
        self.all_close(list(stages.values()), list(expected.values()))

    def test_a_rendezvous_shows_its_handshake(self):
        stages = self.stages("latency", *PARTS, "--sizes", 100000)
        handshake = [time for name, time in stages.items() if name.endswith(" packet")]
        self.all_close(handshake, [FLIGHT, FLIGHT])
        self.close(stages["transfer"], 100)

    def test_a_sender_that_is_released_at_once_waited_for_its_data(self):
        self.assertEqual(self.stages("latency", *STAR, "--sizes", 100000),
                         {"link 1": 1, "link 2": 1, "transfer": 100})

    def test_a_collective_follows_the_last_rank_and_groups_its_rounds(self):
        row = self.row("explain", "allreduce", *STAR, "--nodes", 16, "--sizes", 1000,
                       "--algorithm", "recursive-doubling")
        self.assertEqual([(stage["name"], stage["time_us"], stage["count"])
                          for stage in row["stages"]],
                         [("link 1", 4, 4), ("link 2", 4, 4), ("transfer", 4, 4)])

    def test_messages_that_share_a_link_queue(self):
        stages = self.stages("incast", *STAR, "--nodes", 5, "--sizes", 10000, "--iterations", 1,
                             *settings(bench__barrier="no", bench__warm_up="no"))
        self.close(stages["transfer"], 10)
        self.close(stages["queueing"], 3 * 10)

    def test_a_request_waits_half_an_interval_for_a_check(self):
        stages = self.stages("remote-read", *STAR, "--progress", "poll:100us")
        self.close(stages["waiting for the CPU"], 50, 0.05)
        self.close(stages["link 1"], 2)

    def test_an_interrupt_shows_its_handler_and_the_wake_up(self):
        stages = self.stages("latency", *STAR, "--progress", "interrupt", *settings(
            node__kernel__interrupt="3us", node__kernel__context_switch="2us",
            node__kernel__system_call="1us", node__kernel__wake_up="5us"))
        self.close(stages["interrupt"], 6)
        self.close(stages["waiting for the CPU"], 5)

    def test_the_stages_add_up_to_the_time_of_bench(self):
        all_timed = ("alltoall", "reduce", "allreduce", "halo")
        for name, options in (
                ("latency", ["--sizes", "0,8,4KiB,1MiB"]),
                ("latency", ["--sizes", "8,1MiB", "--nodes", 1, "--ppn", 2]),
                ("latency", ["--sizes", "8,1MiB", "--load", "noise,cpu", "--iterations", 300]),
                ("latency", ["--sizes", "8,1MiB", "--iterations", 20,
                             "--progress", "yield,poll:5us,interrupt,thread,offload"]),
                ("latency", ["--nodes", 1, "--ppn", 2, "--set", "node.cores=1", "--sizes", 8,
                             "--progress", "yield,thread", "--iterations", 8]),
                ("alltoall", ["--nodes", 3, "--sizes", 8, "--progress", "thread", "--load", "cpu",
                              "--iterations", 8]),
                ("bandwidth", ["--sizes", "8,64KiB"]),
                ("remote-read", ["--sizes", 64, "--iterations", 50]),
                ("overlap", ["--sizes", "1MiB"]),
                ("reduce", ["--sizes", "4,256KiB", "--nodes", 5, "--ppn", 3]),
                ("allreduce", ["--sizes", 64, "--nodes", 6, "--suite", "imb"]),
                ("halo", ["--nodes", 8, "--set", "pattern.compute=1ms"])):
            command = [name, "--on", "10gbe,ib-hdr", *options]
            for row, plain in zip(self.rows("explain", *command), self.rows("bench", *command)):
                with self.subTest(command=command, row=row):
                    field = "time_max_us" if name in all_timed else "time_us"
                    self.close(row["time_us"], plain[field], 1e-9)
                    times = {stage["name"]: stage["time_us"] for stage in row["stages"]}
                    self.close(sum(times.values()), plain[field], 1e-9)
                    self.assertLessEqual(times.get("other waiting", 0), 0.02 * plain[field])

    def test_a_lone_messages_fragments_are_transfer_and_not_queueing(self):
        row = self.row("explain", "latency", "--on", "10gbe", "--sizes", "1MiB")
        times = {stage["name"]: stage["time_us"] for stage in row["stages"]}
        self.assertLess(times.get("queueing", 0), 0.01 * row["time_us"])

    def test_a_long_run_loses_no_stage(self):
        stages = self.stages("latency", *PARTS, "--sizes", 500, "--nodes", 6, "--iterations", 5000)
        self.close(stages["link 1"], 1)
        self.assertNotIn("other waiting", stages)

    def test_the_bottleneck_is_the_slowest_resource(self):
        row = self.row("explain", "latency", *STAR, "--sizes", "1MiB",
                       "--set", "node.nic.slot=pci-64-66")
        self.assertIn("slot", row["bottleneck"])
        self.close(row["bottleneck_MBps"], 533 * 0.85)
        row = self.row("explain", "latency", *STAR, "--set", "node.nic.slot=pcie4-x16")
        self.assertNotIn("slot", row["bottleneck"])
        self.close(row["bottleneck_MBps"], 1000)

    def test_the_bottleneck_of_two_rails_is_the_slot_that_they_share(self):
        rails = ["latency", "--on", "ib-hdr", "--sizes", "1MiB", "--set", "node.nic.ports=2"]
        row = self.row("explain", *rails)
        self.assertIn("slot", row["bottleneck"])
        self.close(row["bottleneck_MBps"], 26000, 0.01)
        self.warned(["bench", "bandwidth", *rails[1:], "--model", "loggp"], "than it can carry")
        self.assertEqual(self.document("bench", "bandwidth", *rails[1:-2], "--model", "loggp",
                                       "--set", "node.nic.count=2")["warnings"], [])

    def test_loggp_is_found_from_the_settings(self):
        row = self.row("explain", "barrier", *STAR, "--load", "noise", "--iterations", 5, *settings(
            mpi__matching="on-arrival", node__nic__send_overhead="100ns",
            node__nic__receive_overhead="200ns", node__nic__gap="700ns"))
        self.all_close([row[key] for key in ("L_ns", "o_ns", "g_ns", "G_ns_per_byte")],
                       [2008, 150, 700, 1], 1e-3)

    def test_it_prints_and_plots_a_waterfall(self):
        command = ["explain", "latency", *STAR, "--sizes", 2000]
        text = self.run_wirelag(*command, "-o", "out").stdout
        self.assertRegex(text, r"link 1 +1 us +25.0% +1  #{8}\nlink 2 +1 us +25.0% +1   {8}#{8}\n"
                               r"transfer +2 us +50.0% +1   {16}#{16}\n")
        self.assertTrue((self.folder / "out/waterfall.png").read_bytes().startswith(b"\x89PNG"))
        lines = csv.DictReader(io.StringIO(self.run_wirelag(*command, "--csv").stdout))
        self.assertEqual([(line["stage"], float(line["stage_us"])) for line in lines],
                         [("link 1", 1), ("link 2", 1), ("transfer", 2)])

    def test_the_abstract_machine_is_refused(self):
        self.refused(["explain", "latency", "--loggops", "L=1"], "no stages")

"""calibrate, on data that is simulated from a known system or follows a formula."""

import math
import random
import re

import machines
from support import Case, settings

SIZES = "8,128,512,2KiB,8KiB,16KiB,32KiB,64KiB,256KiB,1MiB,4MiB"
HEADER = "benchmark,nodes,ppn,bytes,time_us\n"


def formula(latency_us, rate_MBps, sizes=(1, 8, 32, 128, 1 << 20, 4 << 20)):
    return HEADER + "".join(f"latency,2,1,{size},{latency_us + size / rate_MBps}\n"
                            for size in sizes)


def random_system(draw):
    """Each figure is up to twice or half the catalogue's."""
    def near(value, unit):
        return f"{value * 2 ** draw.uniform(-1, 1):.4g}{unit}"
    return settings(
        node__nic__latency=near(150, "ns"), node__nic__send_overhead=near(90, "ns"),
        node__nic__receive_overhead=near(80, "ns"), node__cpu__copy_bandwidth=near(10, "GB/s"),
        fabric__link__bandwidth=near(6, "GB/s"), node__cpu__share_bandwidth=near(8, "GB/s"),
        mpi__shm__overhead=near(90, "ns"), mpi__rdma__eager_limit=draw.choice(["8KiB", "32KiB"]))


class Calibrate(Case):
    def simulate(self, system, draw, noise=0.03):
        lines = [HEADER]
        for name, nodes, ppn in (("latency", 2, 1), ("bandwidth", 2, 1), ("bibandwidth", 2, 1),
                                 ("latency", 1, 2), ("bandwidth", 1, 2)):
            for row in self.rows("bench", name, "--on", "ib-edr", *system, "--nodes", nodes,
                                 "--ppn", ppn, "--sizes", SIZES):
                time = row["time_us"] * math.exp(draw.gauss(0, noise))
                lines.append(f"{name},{nodes},{ppn},{row['bytes']},{time}\n")
        return lines

    def collectives(self, *system):
        return [row["time_us"] for name in ("allreduce", "alltoall", "bcast")
                for row in self.rows("bench", name, *system, "--nodes", 4, "--ppn", "1,4",
                                     "--sizes", "8,4KiB,1MiB")]

    def recovers(self, seed, spoil=lambda lines: lines):
        draw = random.Random(seed)
        system = random_system(draw)
        self.write("runs.csv", "".join(spoil(self.simulate(system, draw))))
        answer = self.document("calibrate", "runs.csv", "--on", "ib-edr", "-o", "fit.cfg")
        truth = self.collectives("--on", "ib-edr", *system)
        errors, before = ([abs(time / true - 1) for time, true in zip(self.collectives("--on", on),
                                                                      truth)]
                          for on in ("fit.cfg", "ib-edr"))
        self.assertGreater(max(before), 0.2)
        # A large allreduce settles into one of a few rhythms, and 5 ns can move it by 8%.
        self.assertLess(sorted(errors)[-2], 0.05, errors)
        self.assertLess(max(errors), 0.12, errors)
        return answer, dict(word.split("=") for word in system[1::2])

    def test_a_random_system_is_recovered(self):
        answer, truth = self.recovers(1)
        found = {row["setting"]: row for row in answer["rows"]}
        self.assertEqual(found["mpi.rdma.eager_limit"]["value"].replace(" ", ""),
                         truth["mpi.rdma.eager_limit"])
        link = found["fabric.link.bandwidth"]
        self.assertTrue(link["determined"] and 0 < link["uncertainty"] < 0.03)
        self.close(float(link["value"].split()[0]), float(truth["fabric.link.bandwidth"][:-4]),
                   3 * link["uncertainty"])
        self.assertFalse(found["fabric.link.latency"]["determined"])

    def test_outliers_are_named_and_have_no_say(self):
        def spoil(lines):
            for place in (3, 10, 21, 36):
                start, time = lines[place].rsplit(",", 1)
                lines[place] = f"{start},{4 * float(time)}\n"
            return lines
        answer, _ = self.recovers(2, spoil)
        self.assertEqual([place + 1 for place, point in enumerate(answer["points"])
                          if point["outlier"]], [3, 10, 21, 36])

    def test_it_chooses_a_system_and_says_what_is_missing(self):
        answer = self.document("calibrate", self.write("slow.csv", formula(45, 117)), "-o", "a.cfg")
        self.assertEqual(answer["base"], "gige")
        self.assertRegex("\n".join(answer["undetermined"]), "mpi.shm.overhead.*inside one node")
        for row in self.rows("validate", "slow.csv", "--on", "a.cfg"):
            self.assertTrue(row["fitted"] and abs(row["error"]) < 0.15, row)
        self.assertEqual(self.document("bench", "barrier", "--on", "a.cfg", "--nodes", 1,
                                       "--ppn", 96)["warnings"], [])

    def test_what_the_user_sets_is_kept_and_not_fitted(self):
        self.write("runs.csv", formula(3, 9000))
        answer = self.document("calibrate", "runs.csv", "--on", "ib-edr", "--mpi", "intel-2021",
                               "--set", "node.nic.latency=33ns", "--env", "UCX_RNDV_THRESH=4097",
                               "-o", "a.cfg")
        self.assertFalse({"node.nic.latency", "mpi.rdma.eager_limit"}
                         & {row["setting"] for row in answer["rows"]})
        text = (self.folder / "a.cfg").read_text()
        self.assertRegex(text, r'latency = "33ns"; +# given by --set')
        self.assertRegex(text, r'eager_limit = "409[67].*UCX_RNDV_THRESH')
        bench = ["bench", "latency", "--on", "a.cfg", "--sizes", "8,64KiB"]
        rows = self.rows(*bench)
        self.assertEqual(rows[0]["mpi"], "intel-2021")
        self.close(rows[0]["time_us"], 3, 0.05)
        self.assertEqual(self.rows(*bench, "--mpi", "intel-2021"), rows)
        self.warned([*bench, "--mpi", "mpich-4"], "not the fitted ones")
        self.assertEqual(self.row("show", "a.cfg", "--mpi", "intel-2021"),
                         self.row("show", "a.cfg"))
        self.warned(["show", "a.cfg", "--mpi", "mpich-4"], "not the fitted ones")
        again = ["calibrate", "runs.csv", "--on", "a.cfg", "-o"]
        self.run_wirelag(*again, "b.cfg")
        self.run_wirelag(*again, "c.cfg", "--mpi", "intel-2021")
        self.assertEqual((self.folder / "c.cfg").read_text(), (self.folder / "b.cfg").read_text())

    def test_points_of_mpi_under_nccl_are_told_of(self):
        self.write("runs.csv", "benchmark,nodes,ppn,bytes,time_us,mpi\n"
                   "allreduce,1,2,8,12,nccl-2\nlatency,2,1,8,3,\n")
        self.warned(["calibrate", "runs.csv", "--on", "dgx-a100", "--mpi", "nccl-2"],
                    "as if NCCL had run them")

    def test_draws_keep_what_the_data_fixes(self):
        """Only the sum of a link's and an adapter's delays shows in a ping-pong."""
        self.run_wirelag("calibrate", self.write("runs.csv", formula(3, 9000, range(8, 100, 12))),
                         "--on", "ib-edr", "-o", "a.cfg")
        recorded = re.findall(r'key = "(.*?)"; value = "(\S+) (.*?)";.*?\[(.*?)\]',
                              (self.folder / "a.cfg").read_text(), re.S)
        factors = {key: [float(word) for word in draws.split(",")] for key, _, _, draws in recorded}
        self.assertGreater(max(factors["node.nic.latency"]), 1.5 * min(factors["node.nic.latency"]))
        for draw in range(6):
            changes = [word for key, value, unit, _ in recorded
                       for word in ("--set", f"{key}={float(value) * factors[key][draw]}{unit}")]
            self.close(self.row("bench", "latency", "--on", "a.cfg", "--sizes", 8,
                                *changes)["time_us"], 3, 0.05)

    def test_ping_pongs_from_two_places_are_told_apart(self):
        for name, time in (("near.csv", 0.3), ("far.csv", 0.9)):
            self.write(name, HEADER + "".join(f"latency,1,2,{size},{time}\n"
                                              for size in (1, 4, 16)))
        self.run_wirelag("calibrate", "near.csv", "far.csv", "-o", "a.cfg")
        rows = self.rows("bench", "latency", "--on", "a.cfg", "--nodes", 1, "--ppn", 2, "--sizes",
                         4, "--vary", "mpi.mapping=core,socket")
        self.all_close([row["time_us"] for row in rows], [0.3, 0.9], 0.05)

    def test_bad_input_is_refused_and_nothing_is_lost(self):
        self.write("runs.csv", formula(3, 9000, [8]))
        self.write("mine.cfg", 'base = "ib-edr";\n')
        for arguments, phrase in (
                (["runs.csv", "--on", "mine.cfg", "-o", "mine.cfg"], "would be lost"),
                (["runs.csv", "-o", "runs.csv"], "ends in .cfg"),
                (["runs.csv", "--on", "ib-edr,ib-hdr"], "one value"),
                (["runs.csv", "--set", "node.nic.latncy=1us"], "node.nic.latency"),
                ([self.write("empty.csv", HEADER + "allreduce,2,1,0,0.1\n")], "nothing that can"),
                (["absent.txt"], "absent.txt")):
            self.refused(["calibrate", *arguments], phrase)
        self.assertEqual((self.folder / "mine.cfg").read_text(), 'base = "ib-edr";\n')


class BetweenSteps(Case):
    """What must survive from one command to the next."""

    def fit(self, *options, text=formula(3, 9000, (8, 1 << 20)), name="a"):
        return self.document("calibrate", self.write(f"{name}.csv", text), "--on", "ib-edr",
                             *options, "-o", f"{name}.cfg")

    def test_the_columns_that_a_csv_agrees_on_are_fitted_and_kept(self):
        fit = self.fit(text=HEADER.strip() + ",mpi,progress\nlatency,2,1,8,9,mpich-4,interrupt\n")
        row = self.row("bench", "latency", "--on", "a.cfg", "--sizes", 8)
        self.assertEqual((row["mpi"], row["progress"]), ("mpich-4", "interrupt"))
        self.close(self.row("validate", "a.csv", "--on", "a.cfg")["time_us"],
                   fit["points"][0]["time_us"], 1e-3)
        mixed = self.fit(text=HEADER.strip() + ",mpi\nlatency,2,1,8,2,mpich-4\n"
                         "latency,2,1,8,2,intel-2021\n")
        self.assertEqual(mixed["mpi"], "openmpi-4.1")
        self.assertIn("its mpi is mpich-4", mixed["warnings"][0])

    def test_a_series_that_was_left_out_is_a_prediction(self):
        self.fit(text=HEADER.strip() + ",load\nlatency,2,1,8,2,idle\nlatency,2,1,8,2,noise\n")
        self.assertEqual([row["fitted"] for row in self.rows("validate", "a.csv", "--on", "a.cfg")],
                         [True, False])

    def test_a_fit_on_a_fit_keeps_its_receipts_and_draws(self):
        keys = {row["setting"] for row in self.fit()["rows"] if row["uncertainty"] is not None}
        self.run_wirelag("calibrate", self.write("b.csv", HEADER + "latency,1,2,8,0.4\n"),
                         "--on", "a.cfg", "-o", "b.cfg")
        self.assertEqual([row["fitted"] for row in self.rows("validate", "a.csv", "b.csv", "--on",
                                                             "b.cfg")], [True] * 3)
        recorded = re.findall(r'key = "(.*?)"', (self.folder / "b.cfg").read_text())
        self.assertLess(keys, set(recorded))

    def test_a_part_that_drops_fitted_values_is_told_of(self):
        self.assertIn("add osu_mbw_mr", "".join(self.fit()["warnings"]))
        self.write("copy.cfg", 'base = "a.cfg"; node = { nic = "connectx-6"; };')
        self.write("own.cfg", 'kind = "nic"; base = "connectx-5"; latency = "1 ns";')
        bench = ["bench", "latency", "--sizes", 8, "--on"]
        for options in (["copy.cfg"], ["a.cfg", "--set", "node.nic=connectx-5"],
                        ["a.cfg", "--vary", "node.nic=own.cfg"]):
            self.warned([*bench, *options], "naming a part for node.nic drops")
        self.assertEqual(self.document(*bench, "a.cfg", "--set", "node.nic.latency=1us")
                         ["warnings"], [])

    def test_a_file_s_count_of_adapters_stands(self):
        self.write("a.csv", HEADER + "".join(f"latency,2,1,{1 << power},{(1 << power) / 24000}\n"
                                             for power in range(20, 24)))
        self.write("mine.cfg", 'base = "ib-edr"; node = { nic = { count = 1; }; };')
        for system, is_tried in (("ib-edr", True), ("mine.cfg", False)):
            rows = self.rows("calibrate", "a.csv", "--on", system)
            self.assertEqual("node.nic.count" in [row["setting"] for row in rows], is_tried)

    def test_a_variable_that_cannot_undo_the_file_says_so(self):
        self.write("a.cfg", 'base = "ib-edr"; mpi = { transport = "tcp"; inside_node = "network"; '
                   'tcp = "ucx"; };')
        bench = ["bench", "latency", "--sizes", 8, "--on", "a.cfg", "--env"]
        self.refused([*bench, "UCX_TLS=rc,sm"], "--set mpi.transport=auto")
        self.warned([*bench, "UCX_TLS=all"], "--set mpi.transport=auto")
        self.warned([*bench, "UCX_TLS=tcp,sm"], "--set mpi.inside_node=shm")
        self.refused([*bench, "OMPI_MCA_pml=ob1", "--env", "OMPI_MCA_btl=openib,vader,self",
                      "--env", "OMPI_MCA_btl_openib_allow_ib=1"], "--set mpi.transport=auto")

    def test_host_points_on_a_system_of_device_buffers_are_told_of(self):
        self.write("a.cfg", 'base = "dgx-a100"; mpi = { memory = "device"; };')
        self.warned(["validate", self.write("a.csv", formula(2, 9000, [8])), "--on", "a.cfg"],
                    "shows no device buffers")
        self.assertNotIn("shows no device buffers", str(self.document(
            "validate", "a.csv", "--on", "a.cfg", "--set", "mpi.memory=host")["warnings"]))

    def test_no_command_writes_over_what_it_reads(self):
        files = {"low.cfg": 'base = "gige";', "top.cfg": 'base = "low.cfg";', "rules": "0\n",
                 "out/results.csv": formula(45, 117, [8]), "ports": machines.ibstat(machines.HDR),
                 "job.sh": "export OMPI_MCA_coll_tuned_dynamic_rules_filename=rules"}
        for name, text in files.items():
            self.write(name, text)
        for *command, output in (
                ["tune", "bcast", "top.cfg"], ["tune", "bcast", "low.cfg"],
                ["tune", "bcast", "--env-file", "job.sh", "rules"],
                ["tune", "bcast", "--env", files["job.sh"].split()[1], "rules"],
                ["import", "ports", "low.cfg"], ["calibrate", "out/results.csv", "low.cfg"],
                ["validate", "out/results.csv", "out"], ["diagnose", "out/results.csv", "out"]):
            self.refused([*command, "--on", "top.cfg", "-o", output], "would be lost")
        self.refused(["import", "ports", "-o", "ours.txt"], "ends in .cfg")
        self.assertEqual({name: (self.folder / name).read_text() for name in files}, files)

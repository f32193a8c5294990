"""Settings files, libconfig's traps, and the options that change settings."""

import os

from support import Case

BASE = 'format = 1;\nbase = "ideal-100g";\n'


class Files(Case):
    def values(self, *arguments):
        return {entry["key"]: entry for entry in self.row("show", *arguments)["settings"]}

    def latency(self, system, *options):
        return self.row("bench", "latency", "--on", system, "--sizes", 0, *options)["time_us"]

    def test_values_are_laid_over_base_and_parts(self):
        self.write("site/fast.cfg", 'kind = "link"; base = "ib-edr"; latency = "7 ns";')
        system = self.write("site/ours.cfg", 'base = "ib-hdr";\nnode = { nic = { count = 2; }; };\n'
                            'fabric = { link = { mtu = 512; model = "fast"; }; };\n')
        values = self.values(system, "--set", "node.nic.gap=9ns", "--set", "node.nic=connectx-5")
        self.assertEqual([values[key]["value"] for key in (
            "fabric.link.bandwidth", "fabric.link.latency", "fabric.link.mtu", "node.nic.slot",
            "node.nic.count", "node.nic.gap", "fabric.switch.ports")],
            ["100 Gbit/s", "7 ns", "512", "pcie3-x16", "2", "9ns", "40"])
        self.assertEqual(values["fabric.link.mtu"]["origin"], "site/ours.cfg:3")

    def test_a_part_goes_before_those_inside_it_in_either_order(self):
        layer = self.write("layer.cfg", 'kind = "rdma"; overhead = "7 us";')
        system = self.write("ours.cfg", 'base = "ib-hdr";\n'
                            'mpi = { rdma = "layer.cfg"; model = "mpich-4"; };')
        for arguments in ([system],
                          ["ib-hdr", "--set", f"mpi.rdma={layer}", "--set", "mpi=mpich-4"]):
            self.assertEqual(self.values(*arguments)["mpi.rdma.overhead"]["value"], "7 us")

    def test_a_stand_ins_memory_follows_the_nodes_cores_alone(self):
        """140 GB/s for 32 cores, on a socket of 48. A copy crosses the memory twice."""
        for cores in (32, 8):
            (path,) = self.row("show", "ib-hdr", "--from", "socket0", "--to", "socket0", "--set",
                               "node.cores=96", "--set", f"node.cpu.cores={cores}")["paths"]
            self.close(path["bandwidth_MBps"], 140e3 * 48 / 32 / 2)

    def test_harmless_forms_read_alike(self):
        text = BASE + 'fabric = { link = { latency = "2 us"; }; };\n'
        self.write("parts/inner.cfg", 'latency = "2 us";')
        self.write("parts/outer.cfg", 'link = {\n@include "inner.cfg"\n};')
        for form in (b"\xef\xbb\xbf" + text.encode(), text.encode("utf-16"),
                     text.replace("\n", "\r\n"), text + "# no newline", text + "// no newline",
                     text.replace(" ", "\u00a0"), text + 'description = "/* # \\" 5";',
                     BASE + 'fabric = {\n@include "parts/outer.cfg"\n};'):
            self.assertEqual(self.latency(self.write("form.cfg", form)), 4, form)

    def test_numbers_are_read_whole(self):
        for written in ("4294967296", "0x100000000", "4294967296L", "4294967296.0"):
            system = self.write("big.cfg", BASE + "mpi = { rdma = { eager_limit = %s; }; };"
                                % written)
            trace = self.trace("send 1 0 4e9", "recv 0 0 4e9")
            self.assertEqual(self.finishes(trace, "--on", system)[0], 0)
        scenario = self.write("lists.cfg", 'bench = "barrier"; on = ("gige",); nodes = [2, 4.0,];')
        self.assertEqual([row["nodes"] for row in self.rows("run", scenario)], [2, 4])

    def test_faults_name_the_line_the_cause_and_the_cure(self):
        os.mkfifo(self.folder / "pipe.cfg")
        for text, *phrases in (
                ("fabric = { nodes = 4294967298; };", "not a whole number from 1 to"),
                ("fabric = { nodes = 99999999999999999999L; };", "not a whole number"),
                ("fabric = { nodes = 5.7; };", "not a whole number"),
                ("fabric = { oversubscription = 1e999; };", "cannot read"),
                ("fabric = { oversubscription = 2,5; };", "write 2.5"),
                ("fabric = { oversubscription = 0.5; };", "out of range", "1 to 1024"),
                ("fabric = { nodes = 1 000; };", "follows another value"),
                ("/* never closed\nfabric = { nodes = 4; };", "never closed"),
                ('" fabric = { nodes = 4; };', "not closed"),
                ("\0 fabric = { nodes = 4; };", "NUL"),
                ('@include "."', "is a folder"),
                ('@include "pipe.cfg"', "pipe"),
                ('@include "bad.cfg"', "includes itself"),
                ('@include "absent.cfg"', "cannot open"),
                ("a = " + "(" * 9000, "nested more than 64"),
                ("fabric = { link = { bandwidth = 100; }; };", '"100 Gbit/s" or "100 GB/s"'),
                ("fabric = { link = { latency = 5 us; }; };", 'write "5 us"'),
                ('fabric = { link = { latncy = "1 us"; }; };', 'mean "fabric.link.latency"'),
                ('fabric.link.latency = "1 us";', "nest groups"),
                ('fabric = "fat-tree";', "is a group"),
                ('fabric = { topology = "fattree"; };', 'mean "fat-tree"'),
                ("fabric = { nodes = [1, 2]; };", "takes one value"),
                ("fabric = { link = { mtu = 16; header = 20; }; };", "no room for data"),
                ('node = { nic = "connectx6"; };', 'mean "connectx-6"'),
                ('node = { nic = { slot = "pcie3"; }; };', "pcieG-xW"),
                ("description = \u201cquoted\u201d;", "plain"),
                ("description = unquoted;", "syntax error", "in quotes"),
                ('base = "gige";', "give each setting once")):
            self.refused(["check", self.write("bad.cfg", BASE + text + "\n")], "bad.cfg:3",
                         *phrases)

    def test_whole_files_can_be_wrong(self):
        self.write("b.cfg", 'base = "a.cfg";')
        for text, phrase in (('base = "b.cfg";', "cycle"), ("format = 2;", "upgrade wirelag"),
                             ("", "fabric.link.bandwidth is not set"),
                             ('base = "ib-hrd";', 'mean "ib-hdr"'),
                             ('kind = "nic";', "describes a nic")):
            self.refused(["bench", "latency", "--on", self.write("a.cfg", text)], ".cfg", phrase)

    def test_a_copy_hides_the_catalogues_system_and_says_so(self):
        self.run_wirelag("show", "ib-hdr", "-o", "ib-hdr.cfg")
        self.warned(["bench", "barrier", "--on", "ib-hdr"], "not from the catalogue")
        other = self.write("other.cfg", 'base = "ib-hdr"; fabric = { link = "ib-hdr"; };')
        self.assertEqual(self.latency(other), self.latency("./ib-hdr.cfg"))
        self.refused(["show", "gige", "-o", "ib-hdr.cfg"], "would be lost")
        self.assertEqual(self.document("show", other, "-o", "same.cfg")["warnings"], [])
        self.warned(["show", self.write("in/a.cfg", 'base = "gige";'), "-o", "a.cfg"], "not in")


class Options(Case):
    def test_rows_come_in_the_order_given(self):
        rows = self.rows("bench", "latency", "--on", "ib-hdr,gige", "--on", "10gbe",
                         "--vary", "fabric.link.latency=2us;1us", "--sizes", "16,0:2")
        self.assertEqual([(row["system"], row["fabric.link.latency"], row["bytes"])
                          for row in rows],
                         [(system, latency, size) for system in ("ib-hdr", "gige", "10gbe")
                          for latency in ("2us", "1us") for size in (16, 0, 1, 2)])
        self.close(rows[0]["time_us"] - rows[4]["time_us"], 2)

    def test_bad_options_are_refused(self):
        for options, phrase in (
                ("--set fabric.link.bandwith=1GB/s", 'mean "fabric.link.bandwidth"'),
                ("--set link.latency=1us", 'mean "fabric.link.latency"'),
                ("--set fabric.nodes", "KEY=VALUE"), ("--vary fabric.nodes=", "no values"),
                ("--set fabric.nodes=4 --vary fabric.nodes=2,3", "given twice"),
                ("--size 8", 'mean "--sizes"'), ("--sizes 8:4", "backwards"),
                ("--sizes 8,,16", "empty"), ("--sizes 2TiB", "limit"), ("--nodes 0", "from 1 to"),
                ("--nodes 3", "in pairs"), ("--ppn 6600", "64 cores"),
                ("--iterations 1 --iterations 2", "once"),
                ("--nodes 4000000 --ppn 2", "limit"), ("--model fluid", "flow, loggp"),
                ("--load nois", 'mean "noise"'), ("--progress threds", "\"thread\""),
                ("--algorithm ring", "calls none"), ("--loggops L=1", "leave it out"),
                ("--mpi mpich", "did you mean"), ("--json --csv", "choose one"),
                ("--jobs 0", "--jobs"), ("extra", "one too many")):
            self.refused(["bench", "latency", "--on", "gige", *options.split()], phrase)
        self.refused(["bench", "latency"], "add --on")
        self.refused(["bench", "latncy", "--on", "gige"], 'mean "latency"')
        self.refused(["bnech"], 'mean "bench"')
        self.refused(["replay", self.trace(""), "--on", "gige", "--sizes", 8], "for benchmarks")

    def test_a_setting_without_effect_is_pointed_out(self):
        command = ["bench", "barrier", "--on", "ib-hdr", "--set"]
        self.warned([*command, "mpi.tcp.window=1MiB"], "no effect")
        self.warned([*command, "fabric.oversubscription=2"], "one leaf")
        self.warned([*command, "node.cpu.speed=2"], "does not compute")

    def test_ranks_are_placed_as_asked(self):
        trace = self.trace(*[""] * 10)
        for options, shape in (("", (10, 1)), ("--ppn 4", (3, 4)), ("--nodes 4", (4, 3)),
                               ("--ppn full --set node.cores=6", (2, 6))):
            row = self.row("replay", trace, "--on", "gige", *options.split())
            self.assertEqual((row["nodes"], row["ppn"]), shape)
        self.refused(["replay", trace, "--on", "gige", "--nodes", 2, "--ppn", 4], "no room")


class Scenarios(Case):
    def test_a_scenario_is_its_command_and_options_override_it(self):
        self.trace("send 1 0 1e6", "recv 0 0 1e6", name="study/app.txt")
        self.write("study/quote.cfg", 'base = "gige";')
        scenario = self.write("study/run.cfg", 'replay = "app.txt"; on = ["quote.cfg", "ib-hdr"];\n'
                              'set = "fabric.link.latency=1us"; per_rank = true;')
        direct = self.rows("replay", "study/app.txt", "--on", "gige,ib-hdr", "--per-rank",
                           "--set", "fabric.link.latency=1us")
        self.assertEqual([row["rank_finish_us"] for row in self.rows("run", scenario)],
                         [row["rank_finish_us"] for row in direct])
        row = self.row("run", scenario, "--on", "ideal-100g", "--set", "fabric.link.latency=5us")
        self.close(row["time_us"], 90)

    def test_faults_name_their_line(self):
        for text, phrase in (('lod = "cpu";', 'mean "load"'), ('sizes = "8 apples";', "unit"),
                             ("nodes = [];", "empty list"), ('load = "cpuu";', 'mean "cpu"')):
            scenario = self.write("run.cfg", 'bench = "latency"; on = "gige";\n' + text)
            self.refused(["run", scenario], "run.cfg:2", phrase)

    def test_a_choice_without_effect_is_pointed_out(self):
        for options in (["--sizes", "1MiB"], ["--set", "node.cpu.flops=1Gflop/s"],
                        ["--load", "noise", "--set", "load.competitor.time_slice=1ms"],
                        ["--algorithm", "all", "--set", "mpi.collectives.barrier=dissemination"]):
            self.warned(["bench", "barrier", "--on", "ib-hdr", "--iterations", 1, *options],
                        "has no effect")

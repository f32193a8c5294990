"""Ranges, random samples and seeds; systems in place; and commands kept as scenarios."""

import math
import shutil

from support import STAR, Case

PING = ["bench", "latency", "--on", "ideal-100g", "--set", "fabric.topology=single-switch",
        "--sizes", 0]


class Sweeps(Case):
    def values(self, key, text, *more, command=PING):
        return [row[key] for row in self.rows(*command, "--vary", f"{key}={text}", *more)]

    def test_a_range_has_both_ends_and_even_steps(self):
        rows = self.rows(*PING, "--vary", "fabric.link.latency=500ns..2us:4,5us")
        self.all_close([row["time_us"] for row in rows], [1, 2, 3, 4, 10])
        for key, text, expected in (
                ("fabric.link.latency", "10ns..1us:3:log", ["10ns", "100ns", "1us"]),
                ("fabric.link.latency", "0..1 us:3", ["0 us", "0.5 us", "1 us"]),
                ("fabric.link.bandwidth", "1GB/s..4GB/s:3:log", ["1GB/s", "2GB/s", "4GB/s"]),
                ("fabric.link.mtu", "1KiB..2KiB:3", ["1KiB", 1536, "2KiB"]),
                ("node.cpu.speed", "1..2:3", [1, 1.5, 2]),
                ("node.nic.count", "1..3", [1, 2, 3]), ("node.nic.count", "1..2:9", [1, 2])):
            self.assertEqual(self.values(key, text), expected)
        rows = self.rows("bench", "barrier", *STAR, "--nodes", "2..16:4:log")
        self.assertEqual([row["nodes"] for row in rows], [2, 4, 8, 16])
        rows = self.rows("bench", "barrier", *STAR, "--nodes", "3:13")
        self.assertEqual([row["nodes"] for row in rows], [3, 6, 12])
        self.refused(["bench", "barrier", *STAR, "--nodes", "8:4"], "--nodes", "from 8")

    def test_random_samples_are_a_seeded_latin_hypercube(self):
        both = ["--vary", "fabric.link.latency=1us..2us:10:random",
                "--vary", "node.cpu.speed=1..1024:10:log-random"]
        rows = self.rows(*PING, *both)
        latencies = [int((row["time_us"] / 2 - 1) * 10) for row in rows]
        speeds = [int(math.log2(row["node.cpu.speed"])) for row in rows]
        self.assertEqual((sorted(latencies), sorted(speeds)), (list(range(10)),) * 2)
        self.assertNotEqual(latencies, speeds)
        alone = ("node.cpu.speed", "1..1024:10:log-random")
        self.assertEqual(self.values(*alone), [row["node.cpu.speed"] for row in rows])
        self.assertNotEqual(self.values(*alone, "--seed", 2), self.values(*alone))
        self.assertEqual(sorted(self.values("node.nic.count", "1..3:6:random")), [1, 1, 2, 2, 3, 3])
        crossed = self.rows(*PING, *both[:2], "--vary", "node.nic.count=1,2", *both[2:])
        self.assertEqual(len(crossed), 20)

    def test_a_bad_range_is_refused(self):
        for text, phrase in (("2us..1us:3", "does not rise"), ("1us..2us", "how many"),
                             ("1us..2GB/s:3", "one kind"), ("1us..", "not numbers"),
                             ("1us..2us:1", "2"), ("0..1us:3:log", "no 0"),
                             ("1..1e999:3", "numbers"),
                             ("1us..2us:3:lgo", "log"), ("1us..2us:3:random,5us", "stands alone")):
            self.refused([*PING, "--vary", f"fabric.link.latency={text}"], "--vary", phrase)
        self.refused([*PING, "--vary", "node.cpu.speed=1..2:3:random",
                      "--vary", "node.nic.count=1..2:4:random"], "drawn together")
        self.refused([*PING, "--nodes", "2..9:3:random"], "only vary")

    def test_each_seed_gives_the_row_that_it_gives_alone(self):
        command = ["bench", "latency", "--on", "gige", "--sizes", 8, "--load", "idle,noise",
                   "--iterations", 300]
        document = self.document(*command, "--seed", "3..4")
        self.assertEqual(document["rows"], self.rows(*command, "--seed", 3) +
                         self.rows(*command, "--seed", 4))
        self.assertEqual(document["varied"], ["seed"])

    def test_a_long_sweep_is_planned_alike_on_any_threads(self):
        command = [*PING, "--vary", "node.nic.count=1,2", "--vary", "node.cpu.speed=1..2:40"]
        self.assertEqual(self.document(*command, "--jobs", 4), self.document(*command, "--jobs", 1))
        self.refused([*command, "--vary", "node.sockets=1,x,y", "--jobs", 4], '"x"')


class Files(Case):
    def test_a_system_and_a_load_may_stand_in_the_scenario(self):
        system = 'base = "gige"; fabric = { link = { latency = "7 us"; }; };'
        load = 'base = "noise"; intensity = 2;'
        self.write("ours.cfg", system)
        self.write("loud.cfg", load)
        start = 'bench = "latency"; sizes = 8; iterations = 50;\n'
        self.write("s.cfg", f'{start}on = ("gige", {{ name = "quote"; {system} }});\n'
                            f'load = {{ name = "noisy"; {load} }};')
        rows = self.rows("run", "s.cfg")
        apart = self.rows("bench", "latency", "--sizes", 8, "--iterations", 50, "--on", "gige,ours",
                          "--load", "loud")
        self.assertEqual([row["time_us"] for row in rows], [row["time_us"] for row in apart])
        self.assertEqual([(row["system"], row["load"]) for row in rows],
                         [("gige", "noisy"), ("quote", "noisy")])
        for on, phrase in (('{ base = "gige"; }', "no name"),
                           ('{ name = "a"; base = "gige"; fabrik = 1; }', "fabrik"),
                           ('({ name = "a"; base = "gige"; }, { name = "a"; })', "two named")):
            self.refused(["run", self.write("s.cfg", f"{start}on = {on};")], "s.cfg:2", phrase)

    def test_a_saved_command_gives_the_same_rows_from_another_folder(self):
        here = self.folder / "project"
        self.write('project/my "quote".cfg', 'base = "ib-hdr"; node = { nic = { count = 2; }; };')
        self.write("project/loads/loud.cfg", 'base = "noise"; intensity = 2;')
        self.write("project/ranks.txt", "a\nb\n")
        self.write("project/story.cfg", 'on = "gige"; parts = ({ name = "a"; bench = "latency"; },'
                                        '{ name = "b"; bench = "bandwidth"; });')
        self.trace("send 1 0 100", "recv 0 0 100", name="project/t.txt")
        on = ["--on", 'my "quote".cfg,gige']
        commands = [
            ["bench", "allreduce", *on, "--nodes", "2..3", "--sizes", "8", "--sizes", "1KiB:2KiB",
             "--algorithm", "ring", "--seed", "5,6", "--per-rank", "--iterations", 2,
             "--vary", "fabric.link.latency=1ns..1us:2:log-random", "--set", "node.price=100"],
            ["replay", "t.txt", *on, "--load", "idle,loads/loud.cfg", "--placement", "ranks.txt"],
            ["replay", "t.txt", "t.txt", *on],
            ["replay", "t.txt", "--loggops", "L=10,o=5", "--pairs"],
            ["explain", "latency", *on],
            ["tune", "barrier", "--on", "gige", "--nodes", 4],
            ["run", "story.cfg", "--part", "b", "--sizes", 64, *on],
            ["run", "taper", "--nodes", 4, "--sizes", 8],
        ]
        for number, command in enumerate(commands):
            saved = ("s.cfg", "studies/deep/s.cfg", "../apart/s.cfg")[number % 3]
            with self.subTest(command):
                rows = self.document(*command, "--save-scenario", saved, cwd=here)["rows"]
                self.assertEqual(self.rows("run", f"project/{saved}"), rows)
                self.run_wirelag("check", f"project/{saved}")
        shutil.move(here, self.folder / "moved")
        self.assertEqual(len(self.rows("run", "moved/s.cfg", "--sizes", "8,16")), 4)

    def test_saving_loses_no_file_and_keeps_no_bad_command(self):
        self.write("mine.cfg", 'base = "gige";')
        self.refused([*PING, "--save-scenario", "mine.cfg"], "would be lost")
        self.refused([*PING, "--nodes", "x", "--save-scenario", "s.cfg"], "--nodes")
        self.assertFalse((self.folder / "s.cfg").exists())
        self.assertEqual(self.document(*PING, "--save-scenario", "s.cfg", "--dry-run")["runs"], 1)
        self.refused(["run", "s", "--save-scenario", "./s.cfg"], "the scenario that is run")
        self.assertEqual(self.rows("run", "s.cfg"), self.rows(*PING))

    def test_faults_of_a_base_a_folder_and_a_command_are_placed(self):
        for text, phrase in (('base = "./s.cfg";', "cycle"), ('base = "tapir";', "taper"),
                             ('base = "taper"; text = "a";', "unknown"),
                             ('folder = "absent"; bench = "latency";', "no folder"),
                             ('explain = "latency"; tune = "bcast";', "keep one"),
                             ('explain = ["latency", "bcast"];', "one too many"),
                             ('explain = "latency"; on = "gige"; pairs = true;', "not apply")):
            self.refused(["run", self.write("s.cfg", f'kind = "scenario";\n{text}')], "s.cfg:2",
                         phrase)


OSU = """# OSU MPI Latency Test v5.8
# Size          Latency (us)
0                       4.00
1000                    2.00
# OSU MPI Bandwidth Test v5.8
# Size      Bandwidth (MB/s)
1000                  500.00
2000                  800.00
"""


class Measured(Case):
    def setUp(self):
        super().setUp()
        self.write("study/osu.txt", OSU)
        self.start = ('on = "ideal-100g"; set = ["fabric.topology=single-switch", '
                      '"fabric.link.bandwidth=1GB/s", "fabric.link.latency=1us"];\n')

    def scenario(self, text):
        return ["run", self.write("study/s.cfg", self.start + text)]

    def test_files_give_the_cases_and_the_errors_that_validate_finds(self):
        rows = self.rows(*self.scenario('measured = "osu.txt";'))
        self.assertEqual([(row["case"], row["bytes"], row["fitted"]) for row in rows],
                         [("osu_latency, 2x1", 0, False), ("osu_latency, 2x1", 1000, False),
                          ("osu_bw, 2x1", 1000, False), ("osu_bw, 2x1", 2000, False)])
        self.all_close([row["error"] for row in rows[:2]], [2 / 4 - 1, 3 / 2 - 1])
        self.all_close([row["measured_MBps"] for row in rows[2:]], [500, 800], 1e-5)
        validated = self.rows("validate", "study/osu.txt", *STAR, "--save-scenario", "v.cfg")
        self.all_close([row["error"] for row in rows], [row["error"] for row in validated], 1e-4)
        self.assertEqual(self.rows("run", "v.cfg"), validated)

    def test_a_case_chooses_among_the_series(self):
        command = self.scenario('bench = "latency"; cases = ('
                                '{ label = "a"; measured = "osu.txt"; },'
                                '{ label = "b"; on = "gige"; measured = ["osu.txt"]; });')
        self.assertEqual([(row["case"], row["system"], row["measured_us"])
                          for row in self.rows(*command, "--sizes", "1:1MiB")],
                         [("a", "ideal-100g", 2), ("b", "gige", 2)])
        for text, phrase in (('measured = "absent.txt";', "absent.txt"),
                             ('measured = "osu.txt"; nodes = 8;', "nothing in these files"),
                             ('measured = "osu.txt"; replay = "t";', "does not go with")):
            self.refused(self.scenario(text), "s.cfg:2", phrase)

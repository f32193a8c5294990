"""The text trace formats: what they accept, and how they refuse."""

import random
import resource

from support import STAR, Case

GOAL = "num_ranks 2\nrank 0 {\na: calc 1000\nb: send 1000b to 1 tag 3\nb requires a\n}\n" \
       "rank 1 {\nrecv 1000b from 0 tag 3\n}\n"
SIMGRID = "0 init\n1 init\n0 compute 1e3\n0 send 1 3 1000\n1 recv 0 3 1000\n" \
          "0 finalize\n1 finalize\n"


class Forms(Case):
    def test_files_read_as_people_save_them(self):
        for text in (GOAL, SIMGRID):
            for form in (text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip(),
                         b"\xef\xbb\xbf" + text.encode(), text.encode("utf-16"), text.upper(),
                         text.replace(" ", "\t"), text.replace(" ", "\u00a0"),
                         "# made by hand\n\n" + text.replace("\n", " \n\n  ")):
                self.all_close(self.finishes(self.write("é t", form), *STAR), [1, 4])

    def test_goal_takes_comments_and_any_order(self):
        text = "/* two\nranks */ num_ranks 2\nrank 1\n{ recv 1000b from -1 tag -1 }\nrank 0 {\n" \
               "a_rather_long_label_2 requires a_rather_long_label_1 // not yet defined\n" \
               "a_rather_long_label_2: send 1000b to 1\na_rather_long_label_1: calc 1000\n}"
        self.all_close(self.finishes(self.write("t.goal", text), *STAR), [1, 4])

    def test_goal_labels_may_be_numbered_in_any_way(self):
        labels = [f"{letter}{number}" for letter in "ls" for number in range(0, 3000, 7)]
        labels += ["l007", "l", "l7x"]
        random.Random(1).shuffle(labels)
        text = "".join(f"{label}: calc 1000 cpu {i % 2}\n" for i, label in enumerate(labels))
        text += "".join(f"{b} requires {a}\n" for a, b in zip(labels, labels[1:]))
        path = self.write("t.goal", "num_ranks 1\nrank 0 {\n" + text + "}")
        for machine in (STAR, ["--loggops", "L=1"]):
            self.all_close(self.finishes(path, *machine), [len(labels)])

    def test_a_goal_wildcard_leaves_converted_collectives_alone(self):
        path = self.write("t.goal", "num_ranks 2\nrank 0 {\na: recv 8b from -1 tag -1\n"
                          "b: recv 8b from 1 tag 1000001\nb requires a\n}\nrank 1 {\n"
                          "send 0b to 0 tag 1000001\nsend 0b to 0 tag 5\n}\n")
        self.all_close(self.finishes(path, *STAR), [2, 0])

    def test_plain_lines_mean_what_any_others_do(self):
        """Lines as programs write them have scanners of their own, which tabs keep out."""
        goal, simgrid = ["num_ranks 2"], []
        for rank, verb in enumerate(("send %db to 1", "recv %db from 0")):
            rng = random.Random(1)
            goal += [f"rank {rank} {{", "l0: calc 1"]
            for i in range(1, 300):
                size, tag, flops = (rng.randrange(10 ** rng.randint(1, 9)) for _ in range(3))
                options = rng.choice(["", f" tag {tag}", f" tag {tag} cpu 1 nic 2", " nic 1"])
                goal += [f"l{i} {rng.choice(['', 'i'])}requires l{i - 1}",
                         f"l{i}: {verb % size}{options}" if i % 3 else f"l{i}: calc {size} cpu 1"]
                simgrid += [f"{rank} {rng.choice(['', 'i'])}{verb[:4]} {1 - rank} {tag} {size} "
                            f"{rng.randrange(9)}", f"{rank} compute {flops}",
                            f"{rank} waitall{rng.choice(['', ' 1'])}"]
            goal.append("}")
        for lines in (goal, simgrid):
            for command in (["inspect"], ["replay", "--loggops", "O=1"]):
                plain, crlf, tabs = (
                    self.document(*command, self.write("t", text))["rows"]
                    for text in ("\n".join(lines), " \r\n".join(lines),
                                 "\n".join(lines).replace(" ", "\t")))
                self.assertEqual(plain, tabs)
                self.assertEqual(crlf, tabs)

    def test_simgrid_counts_are_elements(self):
        for init, send, expected in (("init", "10", 10), ("init 1", "10", 80),
                                     ("init", "1e1 1", 40),
                                     ("init 1", "10 6", 10), ("init", "10 14", 160)):
            path = self.write("t.txt", f"0 {init}\n0 send 0 0 {send}\n")
            self.assertEqual(self.row("inspect", path)["bytes_sent"], expected)

    def test_what_simgrid_traces_leave_out_is_reported(self):
        for action, phrase in (("send 0 0 5 -1", "derived"), ("comm_split 1 2", "comm_split"),
                               ("wait 0 0 9", "no pending request"), ("barrier 7", "surplus")):
            self.warned(["inspect", self.trace(action)], phrase)
        self.warned(["inspect", self.write("cut.txt", "0 init\n0 compute 5\n")], "cut short")

    def test_many_ranks_need_few_open_files(self):
        for rank in range(4096):
            self.write(f"ranks/{rank}.txt", f"{rank} init\n{rank} barrier\n{rank} finalize\n")
        index = self.write("index", "".join(f"ranks/{rank}.txt\n" for rank in range(4096)))
        document = self.document("replay", index, *STAR, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (256, 256)))
        self.close(document["rows"][0]["time_us"], 12 * 2)

    def test_traces_too_long_for_memory_give_the_same_times(self):
        steps = 150000
        trace = self.trace(*[f"compute 1000; sendRecv 1000 {peer} 1000 {peer} 6 6;" * steps
                             for peer in (1, 0)])
        self.all_close(self.finishes(trace, *STAR), [4 * steps] * 2)
        steps = 600000
        chain = "".join(f"l{i}: calc 1000\nl{i + 1} requires l{i}\n" for i in range(steps))
        path = self.write("t.goal", f"num_ranks 1\nrank 0 {{\n{chain}l{steps}: calc 0\n}}")
        self.all_close(self.finishes(path, *STAR), [steps])
        self.assertIn("TMPDIR", self.run_wirelag("inspect", path, status=1,
                                                 env={"TMPDIR": "/nonexistent"}).stderr)

    def test_a_goal_block_too_long_for_memory_may_refer_far_ahead_and_back(self):
        steps = 300000
        chain = "".join(f"l{i}: calc 1000\nl{i} requires l{i - 1}\n" for i in range(2, steps))
        start = f"num_ranks 1\nrank 0 {{\nl0: calc 7000 cpu 1\nl1: calc 1000\n{chain}"
        end = f"l0 requires l{steps - 1}\nl{steps}: calc 5000 cpu 2\nl{steps} requires l0\n}}"
        path = self.write("t.goal", start + end)
        self.all_close(self.finishes(path, *STAR), [steps - 1 + 7 + 5])
        cycle = self.write("cycle.goal", f"{start}l1 requires l{steps}\n{end}")
        self.assertIn("cycle", self.run_wirelag("inspect", cycle, status=3).stderr)
        for room in (1 << 20, 9 << 20):  # too little to begin a file, and to lengthen it
            refused = self.run_wirelag(
                "inspect", path, status=1,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
            self.assertIn("set TMPDIR to a folder with room", refused.stderr)


class Faults(Case):
    def test_goal(self):
        for old, new, line, phrase in (
                ("to 1", "to 2", 4, "a rank from 0 to 1"), ("1000b to", "1000 to", 4, "1024b"),
                ("calc 1000", "calc -5", 3, "nanoseconds"), ("calc 1000", "calc 1.5", 3, '"1.5"'),
                ("send 1000b", "send 99999999999999999999b", 4, "a size"),
                ("calc", "work", 3, "send, recv or calc"), ("b: send", "a: send", 4, "already"),
                ("requires a", "requires c", 5, "names no operation"),
                ("tag 3\nb", "tag 3 4\nb", 4, "end of the line"),
                ("rank 1", "rank 0", 7, "already"),
                ("num_ranks 2", "num_ranks 3", 9, "rank 2 of 3"), ("3\n}\n", "3\n", 8, "cut short"),
                ("rank 1", "/* rank 1", 9, "from line 7"), ("num_ranks 2", "", 2, "num_ranks")):
            path = self.write("bad.goal", GOAL.replace(old, new, 1))
            self.refused(["replay", path, *STAR], f"bad.goal:{line}: ", phrase)

    def test_faults_in_plain_lines(self):
        for line, phrase in (("l1: calc 1", "already"), ("l2: send 1b to 1", "a rank"),
                             ("l2: send 2000000000000b to 0", "a size"),
                             ("l2: calc 1 nic 0", "nic"),
                             ("l2: calc 1 cpu 256", "a cpu"), ("l1 requires l01", "no operation"),
                             ("l2: recv 1b from 0 nic 255", "a nic"),
                             ("l2: calc 9000000000000000", "nanoseconds")):
            path = self.write("bad.goal", f"num_ranks 1\nrank 0 {{\nl1: calc 1\n{line}\n}}\n")
            self.refused(["inspect", path], "bad.goal:4: ", phrase)

    def test_simgrid(self):
        for new, phrase in (
                ("send 2 3 1000", "a rank from 0 to 1"), ("send 1 3", "send takes RANK TAG COUNT"),
                ("send 1 3 -8", "a count"), ("send 1 3 nan", "a count"), ("send 1 3 8x", '"8x"'),
                ("send 1 3 8 99", "datatype"), ("send 1 3 1e12 0", "1 TiB"),
                ("sned 1 3 8", 'mean "send"'), ("Isend 1 1000", "simgrid_convert_TI_traces"),
                ("compute -1", "flops"), ("alltoallv 1 1", "for each rank")):
            path = self.write("bad.txt", SIMGRID.replace("send 1 3 1000", new))
            self.refused(["replay", path, *STAR], "bad.txt:4: ", phrase)
        self.refused(["inspect", self.write("gap.txt", "0 init\n900000 init\n")], "gap.txt:2: ")

    def test_indexes(self):
        self.write("a.txt", "0 init\n")
        self.write("b.txt", "1 init\n")
        self.refused(["inspect", self.write("index", "a.txt\nlost.txt\n")], "index:2: ", "lost.txt")
        self.refused(["inspect", self.write("index", "b.txt\na.txt\n")], "b.txt:1: ", "rank order")
        self.refused(["inspect", self.write("r/rank1.txt", "1 init\n")], "has rank 0")

    def test_things_that_are_not_traces(self):
        (self.folder / "empty").mkdir()
        for path, phrase in (("absent", "cannot open"), (self.write("blank", ""), "is empty"),
                             (self.write("prose", "Dear reader,\n"), "not the start of a trace"),
                             (self.write("binary", bytes(range(256))), "GOAL"),
                             ("empty", "holds no trace"), ("/dev/zero", "regular file")):
            self.refused(["replay", path, *STAR], path, phrase)

"""Protocols, matching, collectives and deadlocks."""

from collections import Counter

from support import STAR, Case, settings

# A library with a real handshake and no other cost.
HANDSHAKE = [*STAR, *settings(mpi__matching="on-arrival", mpi__rdma__eager_limit=1000)]


class Protocols(Case):
    def test_an_eager_send_does_not_wait_and_a_rendezvous_does(self):
        for size, expected in ((1000, [0, 100]), (2000, [100 + 2 + 2 + 2 + 2, 100 + 2 + 2 + 2])):
            trace = self.trace(f"send 1 0 {size}", f"compute 1e5; recv 0 0 {size}")
            self.all_close(self.finishes(trace, *HANDSHAKE), expected)

    def test_a_rendezvous_advances_only_inside_the_library(self):
        for middle, expected in (("compute 1e6", 1000 + 4 + 500),
                                 ("compute 1e4; test 0 1 0; compute 99e4", 1000)):
            trace = self.trace("send 1 0 5e5", f"irecv 0 0 5e5; {middle}; wait 0 1 0")
            self.close(self.finishes(trace, *HANDSHAKE)[1], expected)

    def test_send_modes(self):
        self.all_close(self.finishes(self.trace("Ssend 1 0 0", "compute 1e5; recv 0 0 0"),
                                     *HANDSHAKE), [102, 100])
        self.all_close(self.finishes(self.trace("bsend 1 0 2000", "compute 1e5; recv 0 0 2000"),
                                     *HANDSHAKE), [0, 106])

    def test_a_small_message_does_not_overtake_a_large_one(self):
        """Were the order swapped, the large message would overflow the small buffer."""
        trace = self.trace("isend 1 0 60000; isend 1 0 8; isend 1 0 1e6; isend 1 0 0; waitall",
                           "recv 0 0 60000; recv 0 0 8; recv -555 -444 1e6; recv 0 0 0")
        document = self.document("replay", trace, "--on", "gige,10gbe,ib-hdr,ideal-100g",
                                 "--model", "flow,loggp", "--ppn", "1,2")
        self.assertEqual(document["warnings"], [])
        self.warned(["replay", self.trace("send 1 0 9", "recv 0 0 8"), *STAR], "delivered whole: 1")

    def test_a_wildcard_takes_the_first_to_arrive(self):
        trace = self.trace("recv -555 -444 0; send 3 0 0; recv -333 7 0",
                           "compute 1e5; send 0 7 0", "send 0 9 0", "recv 0 0 0")
        self.all_close(self.finishes(trace, *HANDSHAKE), [102, 100, 0, 4])

    def test_a_messages_latency_leaves_out_a_late_receiver(self):
        trace = self.trace("send 1 0 1e5", "compute 1e7; recv 0 0 1e5")
        row = self.row("replay", trace, *HANDSHAKE)
        self.close(row["message_p50_us"], 3 * 2 + 100)
        self.close(row["bandwidth_MBps"], 1e5 / 106)

    def test_messages_that_nobody_receives_are_reported(self):
        self.warned(["replay", self.trace("send 1 0 8", ""), *STAR], "never received: 1")

    def test_a_run_past_the_clocks_limit_is_refused(self):
        trace = self.trace("compute 5e15; compute 5e15")
        for machine in (STAR, ["--loggops", "L=1"], ["--on", "gige", "--set", "node.cpu.speed=0.1"],
                        [*STAR, "--load", "cpu"]):
            self.refused(["replay", trace, *machine], "100 days")

    def test_a_last_message_past_the_clocks_limit_is_refused(self):
        trace = self.trace("send 1 0 100000000", "recv 0 0 100000000")
        for second_a_byte in ("G=1e9", "O=1e9"):
            self.refused(["replay", trace, "--loggops", second_a_byte], "100 days")


class Collectives(Case):
    def pairs(self, name, nodes, size, *options):
        row = self.row("bench", name, *STAR, "--nodes", nodes, "--sizes", size, "--pairs", *options)
        return {(a, b): (messages, sent) for a, b, messages, sent in row["pairs"]}

    def test_allreduce_sends_what_open_mpi_does(self):
        """Open MPI 4.1.4's monitoring counted these for 9,600 bytes on 6 ranks."""
        doubling = self.pairs("allreduce", 6, 9600, "--algorithm", "recursive-doubling")
        partners = [(0, 1), (2, 3), (1, 3), (4, 5), (1, 4), (3, 5)]
        self.assertEqual(doubling, {pair: (1, 9600) for a, b in partners
                                    for pair in ((a, b), (b, a))})
        self.assertEqual(self.pairs("allreduce", 6, 9600, "--algorithm", "ring"),
                         {(rank, (rank + 1) % 6): (10, 16000) for rank in range(6)})

    def test_bruck_moves_each_block_once_for_each_bit_of_its_distance(self):
        for nodes in (5, 8, 13):
            moved = sum(sent for _, sent in self.pairs("alltoall", nodes, 10).values())
            self.assertEqual(moved, nodes * 10 * sum(bin(d).count("1") for d in range(nodes)))

    def test_v_collectives_send_each_ranks_own_count(self):
        for actions, expected in (
                (["gatherv 10 10 20 30 0", "gatherv 20 0 0 0 0", "gatherv 30 0 0 0 0"],
                 {(1, 0): 20, (2, 0): 30}),
                (["scatterv 0 0 0 10 1", "scatterv 10 20 30 20 1", "scatterv 0 0 0 30 1"],
                 {(1, 0): 10, (1, 2): 30}),
                ([f"allgatherv {own} 10 20 30" for own in (10, 20, 30)],
                 {(0, 1): 40, (1, 2): 30, (2, 0): 50}),
                (["alltoallv 3 0 1 2 8 0 3 5", "alltoallv 7 3 0 4 7 1 0 6",
                  "alltoallv 11 5 6 0 6 2 4 0"],
                 {(0, 1): 1, (0, 2): 2, (1, 0): 3, (1, 2): 4, (2, 0): 5, (2, 1): 6})):
            row = self.row("replay", self.trace(*actions), *STAR, "--pairs")
            self.assertEqual({(a, b): sent for a, b, _, sent in row["pairs"]}, expected)

    def test_a_reduction_costs_cpu_time(self):
        row = self.row("bench", "allreduce", *STAR, "--nodes", 4, "--sizes", 4000,
                       *settings(node__cpu__reduce_bandwidth="100MB/s"))
        self.close(row["time_us"], 2 * (2 + 4 + 40))
        self.close(row["cpu_overhead_us"], 2 * 40)

    def test_rules_choose_by_size(self):
        rule = ["--set", "mpi.collectives.allreduce=ring, from 1 KiB recursive-doubling"]
        rows = self.rows("bench", "allreduce", *STAR, *rule, "--sizes", "1020,1024")
        self.assertEqual([row["algorithm"] for row in rows], ["ring", "recursive-doubling"])
        self.refused(["bench", "bcast", *STAR, "--set", "mpi.collectives.bcast=binomal"],
                     "mpi.collectives.bcast", 'did you mean "binomial"')

    def test_every_collective_runs_with_each_algorithm_at_odd_sizes(self):
        listed = Counter(row["collective"] for row in self.rows("list", "algorithms")
                         if row["name"] != "sharp")
        self.assertEqual(len(listed), 15)
        for name, count in listed.items():
            rows = self.rows("bench", name, "--on", "gige,ib-hdr", "--nodes", "1,7", "--ppn", 3,
                             "--sizes", "4,300000", "--algorithm", "all", "--iterations", 1)
            self.assertEqual(sum(row["algorithm"] != "sharp" for row in rows), 8 * count)
            for row in rows:
                self.assertTrue(0 < row["time_min_us"] <= row["time_us"] + 1e-9
                                <= row["time_max_us"] + 2e-9, row)


class Deadlocks(Case):
    def stuck(self, trace, *phrases):
        for machine in (["--on", "ib-hdr"], ["--on", "gige"], STAR, ["--loggops", "L=1"]):
            self.refused(["replay", trace, *machine], "deadlock", *phrases, status=3)

    def test_a_cycle_is_named_with_its_lines(self):
        self.stuck(self.trace("recv 1 4 8; send 2 0 8", "recv 2 0 8; send 0 4 8",
                              "recv 0 0 8; send 1 0 8", ""),
                   "3 of 4 ranks", "rank 0 waits to receive from rank 1 with tag 4, at trace.txt:2",
                   "0 -> 1 -> 2 -> 0")

    def test_two_large_sends_wait_for_each_other(self):
        self.stuck(self.trace("send 1 0 1e6; recv 1 0 1e6", "send 0 0 1e6; recv 0 0 1e6"),
                   "rank 1 waits for rank 0 to receive its send of 1000000 B")

    def test_a_wrong_tag_is_pointed_out(self):
        self.stuck(self.trace("send 1 5 8", "recv 0 6 8"), "that rank sent tag 5",
                   "rank 0 has finished")

    def test_mismatched_collectives_do_not_pass(self):
        self.stuck(self.trace("barrier", "allreduce 8 0"), "in barrier", "in allreduce")

    def test_the_request_that_is_waited_for_is_named(self):
        self.stuck(self.trace("irecv 1 1 8; irecv 1 2 8; wait 1 0 2", ""), "with tag 2")

    def test_a_dependency_cycle_is_named(self):
        self.stuck(self.write("loop.goal", "num_ranks 1\nrank 0 {\na: calc 1\nb: calc 1\n"
                              "a requires b\nb requires a\n}\n"),
                   "loop.goal:3 waits for loop.goal:4")

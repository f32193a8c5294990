"""Transports and protocols, against sums of their settings.

On STAR a packet takes 2 us, and 1 us for each 1,000 bytes. Only what is set costs more.
"""

from support import STAR, Case, settings

RDMA = [*STAR, *settings(mpi__matching="on-arrival")]
COPIES = settings(node__cpu__copy_bandwidth="1GB/s")


class Transports(Case):
    def latency(self, size, *options):
        return self.row("bench", "latency", *RDMA, "--sizes", size, *options)


class Eager(Transports):
    def test_a_payload_is_inline_copied_or_left_where_it_is(self):
        limits = settings(node__nic__inline_limit=100, mpi__rdma__copy_limit=1000,
                          node__bus__latency="0.5us", node__nic__dma_setup="3us",
                          node__nic__inline_bandwidth="0.1GB/s")
        for size, protocol, sender in [(100, "eager-inline", 1), (1000, "eager-copy", 1 + 4),
                                       (2000, "eager-zero-copy", 4)]:
            row = self.latency(size, *COPIES, *limits)
            self.assertEqual((row["transport"], row["protocol"]), ("rdma", protocol))
            self.close(row["time_us"], sender + 3 + 2 * size / 1000)

    def test_a_zero_copy_send_lasts_until_it_is_acknowledged(self):
        trace = self.trace("send 1 0 2000 2", "recv 0 0 2000 2")
        self.all_close(self.finishes(trace, *RDMA, *settings(mpi__rdma__copy_limit=1000)), [6, 4])

    def test_segments_pipeline_the_copies_and_the_wire(self):
        """Three stages of 1 us a segment: 8 segments take 10 such times, and one long one 24."""
        self.close(self.latency(8000, *COPIES)["time_us"], 2 + 24)
        self.close(self.latency(8000, *COPIES, *settings(mpi__rdma__segment=1000))["time_us"],
                   2 + 10)

    def test_bare_verbs_copy_nothing(self):
        row = self.row("bench", "latency", *STAR, *COPIES, "--mpi", "verbs", "--sizes", 1000000)
        self.close(row["time_us"], 2 + 1000)

    def test_an_unexpected_message_costs_a_copy(self):
        """Rank 1 handles the first message while it waits for the second."""
        sender = "send 1 1 1000 2; compute 1000000; send 1 2 0 2"
        late = self.trace(sender, "recv 0 2 0 2; recv 0 1 1000 2")
        early = self.trace(sender, "recv 0 1 1000 2; recv 0 2 0 2", name="early.txt")
        self.close(self.finishes(late, *RDMA, *COPIES)[1],
                   self.finishes(early, *RDMA, *COPIES)[1] + 1)


class Rendezvous(Transports):
    def test_read_write_and_copy(self):
        """A request and an answer come first. Copies of 64 KiB overlap with the wire."""
        size = 4 * 65536
        for scheme, time in [("read", 6 + size / 1000), ("write", 6 + size / 1000),
                             ("copy", 6 + 6 * 65.536)]:
            trace = self.trace(f"send 1 0 {size} 2", f"recv 0 0 {size} 2")
            row = self.row("replay", trace, *RDMA, *COPIES, *settings(mpi__rdma__rendezvous=scheme))
            self.assertEqual(row["protocol"], f"rendezvous-{scheme}")
            self.close(row["time_us"], time + 2 * (scheme != "copy"))

    def test_a_write_needs_the_senders_core_and_a_read_does_not(self):
        trace = self.trace("isend 1 0 100000 2; compute 1000000; waitall", "recv 0 0 100000 2")
        for scheme, time in [("read", 6 + 100), ("write", 1000 + 2 + 100)]:
            self.close(
                self.finishes(
                    trace,
                    *
                    RDMA,
                    *
                    settings(
                        mpi__rdma__rendezvous=scheme))[1],
                time)

    def test_a_buffer_is_registered_once_unless_the_cache_is_too_small(self):
        trace = self.trace("; ".join(["send 1 0 100000 2"] * 3),
                           "; ".join(["recv 0 0 100000 2"] * 3))
        costs = settings(node__nic__registration="10us", node__nic__registration_bandwidth="10GB/s")
        for cache, times in [("1MiB", 1), ("64KiB", 3), (0, 3)]:
            row = self.row("replay", trace, *RDMA, *costs,
                           *settings(mpi__rdma__registration_cache=cache))
            self.close(row["cpu_kernel_us"], times * 20)
            self.close(row["time_us"], 3 * 108 + times * 2 * 20)

    def test_costs_that_a_benchmark_cannot_meet_get_a_warning(self):
        bench = ["bench", "latency", "--on", "ib-fdr", "--sizes", 8, "--set"]
        for change in ("node.nic.registration=1us", "node.nic.dc_connect=1us", "mpi.nccl.ll=1us",
                       "mpi.rdma.rails=4"):
            self.warned([*bench, change], change.partition("=")[0] + " has no effect")

    def test_costs_that_it_meets_get_none(self):
        for words in (settings(node__nic__registration="1us", mpi__rdma__registration_cache=0),
                      ["--mpi", "nccl-2", *settings(mpi__nccl__max_channels=2)]):
            self.assertEqual(self.document("bench", "allreduce", "--on", "dgx-a100", "--sizes", 8,
                                           *words)["warnings"], [])


class Services(Transports):
    def test_a_large_job_leaves_rc(self):
        for system, nodes, service in [("ib-hdr", 256, "rc"), ("ib-hdr", 258, "dc")]:
            row = self.row("bench", "latency", "--on", system, "--nodes", nodes, "--sizes", 8)
            self.assertEqual(row["transport"], service)
        row = self.row("bench", "latency", "--on", "ib-hdr", "--nodes", 258, "--sizes", 8,
                       *settings(node__nic__dc="no"))
        self.assertEqual(row["transport"], "ud")

    def test_dc_pays_for_each_change_of_peer(self):
        dc = settings(node__nic__dc="yes", mpi__rdma__service="dc", node__nic__dc_connect="7us")
        trace = self.trace("send 1 0 0 2; recv 1 0 0 2; send 1 0 0 2; recv 1 0 0 2; send 2 0 0 2",
                           "recv 0 0 0 2; send 0 0 0 2; recv 0 0 0 2; send 0 0 0 2", "recv 0 0 0 2")
        self.close(self.finishes(trace, *RDMA, *dc)[2], 5 * 2 + 3 * 7)

    def test_ud_pays_for_each_packet_and_has_no_rdma(self):
        row = self.latency(
            40960,
            *
            settings(
                mpi__rdma__service="ud",
                node__nic__send_overhead="1us"))
        self.close(row["cpu_overhead_us"], (1 + 10 + 10) / 2)
        row = self.latency("1MiB", *settings(mpi__rdma__service="ud"))
        self.assertEqual(row["protocol"], "rendezvous-copy")

    def test_what_the_adapter_lacks_is_refused(self):
        self.refused(["bench", "latency", "--on", "gige", *
                     settings(mpi__transport="rdma")], "no RDMA")
        self.refused(["bench", "latency", "--on", "ib-ddr", *settings(mpi__rdma__service="dc")],
                     "no dc")
        self.refused(["bench", "latency", "--on", "gige", *settings(mpi__network="management")],
                     "no management network")

    def test_tcp_on_an_rdma_adapter_is_kernel_time(self):
        row = self.latency(0, *settings(mpi__transport="tcp", node__nic__ip__send_overhead="3us",
                                        node__nic__ip__receive_overhead="5us",
                                        node__nic__ip__latency="0.5us", mpi__tcp__overhead="1us"))
        self.assertEqual(row["transport"], "tcp")
        self.close(row["time_us"], 1 + 3 + 1 + 2 + 5 + 1)
        self.close(row["cpu_kernel_us"], 8 / 2)
        self.close(row["cpu_user_us"], 2 / 2)

    def test_the_management_network_is_as_slow_as_its_own_system(self):
        options = ["bench", "bandwidth", "--sizes", "1MiB", "--on"]
        row = self.row(*options, "ib-hdr", *settings(mpi__network="management"))
        self.close(row["bandwidth_MBps"], self.row(*options, "gige")["bandwidth_MBps"], 0.001)
        self.assertEqual(row["price_usd"], self.row(*options, "ib-hdr")["price_usd"])

    def test_the_fabrics_own_parts_are_said_to_go_unused_on_the_management_network(self):
        self.warned(["bench", "latency", "--on", "ib-hdr", "--sizes", 8,
                     *settings(mpi__network="management", node__nic__latency="9us")],
                    "node.nic.latency has no effect on the management network")

    def test_the_fabrics_own_cables_do_not_speed_the_management_network_up(self):
        options = ["bench", "bandwidth", "--sizes", "1MiB", "--on"]
        gige = self.row(*options, "gige")["bandwidth_MBps"]
        fast = 'bandwidth = "100 Gbit/s";'
        for own in (f"node = {{ groups = ({{ count = 2; {fast} }}); }};",
                    'fabric = { topology = "graph"; hosts = ["a", "b"]; links = ('
                    f'{{ from = "a"; to = "s"; {fast} }},'
                    f' {{ from = "b"; to = "s"; {fast} }}); }};'):
            self.write("own.cfg", f'base = "ib-hdr"; {own}')
            row = self.row(*options, "own.cfg", *settings(mpi__network="management"))
            self.close(row["bandwidth_MBps"], gige, 0.001)


class ReceiveQueue(Transports):
    def flood(self, count, *options):
        """The messages come 1 us apart while their receiver computes for 1 ms."""
        trace = self.trace("; ".join(["send 1 0 1000 2"] * count),
                           "; ".join(["compute 1000000"] + ["recv 0 0 1000 2"] * count))
        return self.row("replay", trace, *RDMA, *options,
                        *settings(mpi__rdma__receive_queue=10, mpi__rdma__retry_wait="300us"))

    def test_a_queue_that_is_long_enough_costs_nothing(self):
        row = self.flood(10)
        self.assertEqual((row["time_us"], row["retries"]), (1000, 0))

    def test_a_refused_message_is_retried_until_there_is_room(self):
        """The eleventh comes at 13 us, and is taken at its fourth retry. Four follow it."""
        row = self.flood(15)
        self.assertEqual(row["retries"], 4)
        self.close(row["time_us"], 13 + 4 * 300 + 4)

    def test_messages_with_credits_are_never_refused(self):
        self.assertEqual(self.flood(15, *settings(mpi__rdma__credit_limit=1000))["retries"], 0)

    def test_a_backlog_in_shared_memory_keeps_no_buffer_waiting(self):
        """Rank 1 leaves 500 us of work in rank 0's inbox. Rank 2's messages then come 10 us apart
        from another node, and each is taken at the next look."""
        trace = self.trace("; ".join(["compute 1000000"] + ["recv 1 0 8 2"] * 500
                                     + ["recv 2 0 1000 2"] * 20),
                           "; ".join(["send 0 0 8 2"] * 500),
                           "; ".join(["compute 1000000"] + ["compute 10000; send 0 0 1000 2"] * 20))
        row = self.row("replay", trace, *RDMA, "--ppn", 2, *settings(
            mpi__rdma__receive_queue=10, mpi__shm__overhead="1us", mpi__shm__poll_limit=1))
        self.assertEqual(row["retries"], 0)


class Searches(Transports):
    def overhead(self, senders, tags, queues):
        """Rank 0 has all its receives posted before any message comes."""
        posts = "; ".join(f"irecv {source} {tag} 0 2"
                          for source in range(1, senders + 1) for tag in range(len(tags)))
        others = ["; ".join([f"compute {1000000 * (senders - source)}"]
                            + [f"send 0 {tag} 0 2" for tag in tags]) for source in range(senders)]
        row = self.row("replay", self.trace(f"{posts}; waitall", *others), *RDMA,
                       *settings(mpi__match_overhead="1us", mpi__queues=queues))
        return row["cpu_overhead_us"] * (senders + 1)

    def test_a_message_pays_for_the_receives_before_its_own(self):
        self.close(self.overhead(1, range(20), "single"), 0)
        self.close(self.overhead(1, range(19, -1, -1), "single"), 20 * 19 / 2, 1e-4)
        self.close(self.overhead(1, [2, 0, 3, 1], "single"), 2 + 0 + 1 + 0, 1e-4)

    def test_queues_for_each_source_keep_senders_apart(self):
        self.close(self.overhead(8, [0], "single"), 8 * 7 / 2, 1e-4)
        self.close(self.overhead(8, [0], "per-source"), 0)


class InsideANode(Transports):
    NODE = ["--nodes", 1, "--ppn", 2, *COPIES]

    def test_one_copy_by_each_means(self):
        """100 pages. CMA pins them at the receiver, and knem at the sender."""
        costs = settings(mpi__shm__copy_setup="3us", node__kernel__page_pin="0.1us",
                         node__kernel__system_call="1us")
        for means, extra, kernel in [("cma", 13, True), ("knem", 14, True), ("xpmem", 0, False)]:
            row = self.latency(409600, *self.NODE, *costs, *settings(mpi__shm__single_copy=means))
            self.assertEqual((row["transport"], row["protocol"]), ("shm", f"rendezvous-{means}"))
            self.close(row["time_us"], 409.6 + extra)
            self.close(row["cpu_kernel_us"], kernel * row["time_us"] / 2)

    def test_two_copies_overlap_but_use_both_cores(self):
        row = self.latency(400000, *self.NODE,
                           *settings(mpi__shm__single_copy="none", mpi__shm__fragment=10000))
        self.assertEqual(row["protocol"], "rendezvous-copy")
        self.close(row["cpu_overhead_us"], 400)
        self.assertTrue(410 <= row["time_us"] < 600, row)

    def test_without_shared_memory_the_adapter_loops_back(self):
        row = self.latency(0, *self.NODE, *settings(mpi__inside_node="network",
                                                    node__nic__latency="3us"))
        self.assertEqual((row["transport"], row["time_us"]), ("rdma", 6))

    def test_loopback_tcp_is_kernel_time(self):
        row = self.latency(0, *self.NODE, *settings(
            mpi__inside_node="network", mpi__transport="tcp", node__kernel__loopback_send="5us",
            node__kernel__loopback_receive="2us", mpi__tcp__polling="every-socket",
            node__kernel__socket_check="1us"))
        self.assertEqual((row["transport"], row["time_us"], row["cpu_kernel_us"]), ("tcp", 8, 4))

    def test_loopback_writes_that_cross_contend(self):
        """A ping-pong's never cross. In an exchange, one of the two pays and both wait."""
        costs = settings(mpi__inside_node="network", mpi__transport="tcp",
                         node__kernel__loopback_send="5us", node__kernel__loopback_receive="2us",
                         node__kernel__loopback_crossing="3us")
        self.assertEqual(self.latency(0, *self.NODE, *costs)["time_us"], 7)
        row = self.row("bench", "allreduce", *RDMA, *self.NODE, *costs, "--sizes", 4,
                       "--iterations", 1, "--set", "bench.barrier=no")
        self.close(row["time_max_us"], 10, 0.01)

    def test_each_test_asks_every_socket(self):
        """The first barrier opens all three of a rank's sockets. A step has two messages."""
        rows = self.rows("bench", "halo", *RDMA, "--nodes", 4, "--sizes", 8, *settings(
            mpi__transport="tcp", node__kernel__socket_check="1us", pattern__dimensions=1,
            pattern__overlap="yes", pattern__tests=10, pattern__compute="1ms"),
            "--vary", "mpi.tcp.polling=every-socket,ready-sockets", "--set", "bench.barrier=no",
            "--iterations", 3)
        self.close(rows[0]["cpu_kernel_us"] - rows[1]["cpu_kernel_us"], 3 * (10 + 2), 0.02)


class Collectives(Transports):
    def test_the_switches_sum_in_one_crossing_at_any_size_of_job(self):
        sharp = settings(fabric__switch__reduces="yes", fabric__switch__reduce_latency="5us")
        for row in self.rows("bench", "allreduce", *RDMA, *sharp, "--algorithm", "sharp",
                             "--nodes", "2,7,64", "--sizes", 1000):
            self.close(row["time_us"], 2 + 5 + 1)

    def test_nccls_flags_take_their_share_of_the_wire(self):
        for protocol, share in [("simple", 1), ("ll128", 120 / 128), ("ll", 1 / 2)]:
            row = self.row("bench", "bcast", *RDMA, "--sizes", "64MiB",
                           *settings(mpi__rdma__eager_limit="4MiB"),
                           "--algorithm", f"nccl-ring protocol={protocol}")
            self.assertEqual(row["protocol"], protocol)
            self.close(2 ** 26 / row["time_max_us"], 1000 * share, 0.002)

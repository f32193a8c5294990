"""The readers of benchmarks' output. Each expected time is worked out from the fixture by its
tool's own definition."""

import gzip

from support import SHARED, STAR, Case, needs_shared

MIB = 2**20

OSU_LATENCY = "# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)\n"
OSU_ALLREDUCE = ("# OSU MPI Allreduce Latency Test v5.7\n"
                 "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n"
                 "4   3.50  2.00  5.00  1000\n")
NCCL_HEAD = ("# nThread 1 nGpus 2 minBytes 8 maxBytes 8 step: 2(factor)\n" + "".join(
    f"#  Rank  {rank} Group  0 Pid 7 on n{rank // 2} device  {rank % 2} [0x07] A100\n"
    for rank in range(4)))
PERFTEST_LATENCY = (" #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]  t_avg[usec]\n"
                    " 2  1000  1.00  9.00  1.25  1.50\n")


def imb(version, name, processes, heading, *rows, note=""):
    return (f"#    Intel (R) MPI Benchmark{version}, MPI-1 part\n# Benchmarking {name} \n"
            f"# #processes = {processes} \n{note}{heading}\n" +
            "".join(f" {row}\n" for row in rows))


def imb_ping_pong(time, note=""):
    return imb("s 2019", "PingPong", 2, "#bytes #repetitions t[usec] Mbytes/sec",
               f"8 1000 {time} 1.00", note=note)


class Reading(Case):
    def read(self, text, suffix="", name="out.txt", on="ib-edr"):
        return self.document("validate", self.write(name, text) + suffix, "--on", on)

    def points(self, *arguments, **options):
        return [(row["benchmark"], row["nodes"], row["ppn"], row["bytes"],
                 round(row["measured_us"], 4)) for row in self.read(*arguments, **options)["rows"]]

    def listing(self, text, suffix=""):
        return self.document("validate", self.write("out.txt", text) + suffix, "--list")

    def listed(self, text, suffix=""):
        return [(row["benchmark"], row["nodes"], row["ppn"], row["bytes"],
                 round(row["measured_us"], 4)) for row in self.listing(text, suffix)["rows"]]

    def refuses(self, text, suffix, *phrases):
        self.refused(["validate", self.write("bad.txt", text) + suffix, "--on", "ib-edr"], *phrases)


class Dialects(Reading):
    def test_osu_counts_megabytes_of_a_million_over_all_pairs_and_both_ways(self):
        self.assertEqual(self.points(
            "# OSU MPI Bandwidth Test v3.1.1\n# Size  Bandwidth (MB/s)\n4000  2000.00\n"
            "# OSU MPI Bi-Directional Bandwidth Test v5.6.2\n"
            "# Size  Bandwidth (MB/s)\n4000 2000.00\n"
            "# OSU MPI Multiple Bandwidth / Message Rate Test v5.8\n"
            "# [ pairs: 4 ] [ window size: 64 ]\n# Size MB/s Messages/s\n4000 2000.00 500000.00\n"),
            [("bandwidth", 2, 1, 4000, 2), ("bibandwidth", 2, 1, 4000, 4),
             ("message-rate", 2, 4, 4000, 8)])

    def test_osu_collectives_by_their_titles(self):
        self.assertEqual(self.points(
            OSU_ALLREDUCE + "# OSU MPI Barrier Latency Test v7.1\n# Avg Latency(us)\n   2.25\n"
            "# OSU MPI All-to-Allv Personalized Exchange Latency Test v7.3\n"
            "# Size Avg Latency(us) P50 Tail Lat(us) P99 Tail Lat(us) Validation\n"
            "16 7.00 6.00 9.00 Pass\n"
            "# OSU MPI Non-blocking Broadcast Latency Test v5.9\n"
            "# Size Overall(us) Compute(us) Pure Comm.(us) Overlap(%)\n8 9.00 5.00 4.50 11.11\n",
            "@4x2"), [("allreduce", 4, 2, 4, 3.5), ("barrier", 4, 2, 0, 2.25),
                      ("alltoallv", 4, 2, 16, 7), ("ibcast", 4, 2, 8, 9)])

    def test_osu_says_where_the_buffers_were(self):
        (row,) = self.read("# OSU MPI-CUDA Latency Test v5.7\n"
                           "# Send Buffer on HOST (H) and Receive Buffer on DEVICE (D)\n"
                           "# Size Latency (us)\n8 3.00\n", on="dgx-a100")["rows"]
        self.assertEqual(row["memory"], "host-device")

    def test_imb_3_has_its_own_loop_and_smaller_jobs_fill_nodes_in_order(self):
        heading = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]"
        text = "".join(imb(" Suite V3.2", "Bcast", ranks, heading, "64 1000 1.00 5.00 3.00")
                       for ranks in (2, 6, 8))
        self.assertEqual([(row["suite"], row["nodes"], row["ppn"], row["ranks"], row["measured_us"])
                          for row in self.read(text, "@2x4")["rows"]],
                         [("imb-3", 1, 2, 2, 3), ("imb-3", 2, 4, 6, 3), ("imb-3", 2, 4, 8, 3)])

    def test_imb_windows_give_a_time_even_for_empty_messages(self):
        heading = "#bytes #repetitions Mbytes/sec Msg/sec"
        self.assertEqual(self.points(imb("s 2018", "Uniband", 4, heading, "0 1000 0.00 4000000") +
                                     imb("s 2018", "Biband", 4, heading, "8 1000 32.00 4000000"),
                                     "@2x2"),
                         [("bandwidth", 2, 2, 0, 0.5), ("bibandwidth", 2, 2, 8, 1)])

    def test_nccl_finds_its_job_and_joins_rows_that_debugging_cut(self):
        (whole, cut) = self.read(
            "# Collective test starting: all_gather_perf\n" + NCCL_HEAD +
            "# size count type redop root time  algbw  busbw #wrong  time algbw busbw #wrong\n"
            "  4096  256  float  none  -1  20.50  0.20  0.15  0  19.00  0.22  0.16  0\n"
            "  8192  512  float  none  -1n0:7:7 [0] NCCL INFO AllGather\nn0:7:7 [0] NCCL INFO 1 2\n"
            "  22.50  0.36  0.27  0  21.00  0.39  0.29  0\n", on="dgx-a100")["rows"]
        self.assertEqual((whole["benchmark"], whole["nodes"], whole["ppn"], whole["memory"]),
                         ("allgather", 2, 2, "device"))
        self.assertEqual((whole["measured_us"], cut["bytes"], cut["measured_us"]),
                         (20.5, 8192, 22.5))
        simulated = self.row("bench", "allgather", "--on", "dgx-a100", "--mpi", "nccl-2", "--suite",
                             "nccl", "--memory", "device", "--nodes", 2, "--ppn", 2,
                             "--sizes", 4096)
        self.close(whole["time_us"], simulated["time_us"])

    def test_old_nccl_tests_are_known_by_their_columns(self):
        results = "time algbw busbw error time algbw busbw error\n"
        for name, columns, row in (("allreduce", "redop", "64 16 float sum"),
                                   ("bcast", "root", "64 16 float 0"),
                                   ("reduce_scatter", "redop", "64 4 float sum"),
                                   ("allgather", "", "64 4 float")):
            self.assertEqual(self.points(f"{NCCL_HEAD}# size count type {columns} {results}"
                                         f"{row} 12345 0.01 0.01 0e+00 9.00 0.01 0.01 0e+00\n",
                                         on="dgx-a100"), [(name, 2, 2, 64, 12345)])

    def test_hpcc_rings_send_two_messages_a_step(self):
        self.assertEqual(self.points(
            "CommWorldProcs=4\nMaxPingPongLatency_usec=9\nAvgPingPongLatency_usec=1.5\n"
            "AvgPingPongBandwidth_GBytes=8\nNaturallyOrderedRingLatency_usec=1.25\n"
            "NaturallyOrderedRingBandwidth_GBytes=4\n", "@4x1"),
            [("latency", 2, 1, 8, 1.5), ("latency", 2, 1, 2000000, 250),
             ("exchange", 4, 1, 8, 2.5), ("exchange", 4, 1, 2000000, 1000)])

    def test_perftest_counts_mebibytes_or_gigabits(self):
        for unit, rate in (("MB/sec", 1000), ("MiB/sec", 1000), ("Gb/sec", 8.388608)):
            self.assertEqual(self.points(
                f"   Send BW Test\n #bytes #iterations BW peak[{unit}] BW average[{unit}] "
                f"MsgRate[Mpps]\n {MIB} 5000 0.00 {rate} 0.001\n"),
                [("bandwidth", 2, 1, MIB, 1000)])

    def test_a_read_is_a_round_trip_and_a_send_is_half(self):
        for banner, name in (("Send", "latency"), ("RDMA_Read", "remote-read")):
            self.assertEqual(self.points(f"    {banner} Latency Test\n{PERFTEST_LATENCY}"),
                             [(name, 2, 1, 2, 1.25)])

    def test_ibv_rc_pingpong_counts_both_directions(self):
        self.assertEqual(self.points("4096000 bytes in 0.01 seconds = 6553.60 Mbit/sec\n"
                                     "1000 iters in 0.01 seconds = 5.00 usec/iter\n"),
                         [("latency", 2, 1, 2048, 2.5)])

    def test_netpipe_3_and_5(self):
        for text in ("  131072 8000.000000 0.00012500\n",
                     "  131072  8.389  8.000  8.500  125.00\n",
                     " 12:  131072 bytes  500 times -->  8000.00 Mbps in  125.00 usec\n",
                     " 12: 131.072 KB  500 times -->  8.389 Gbps  in  125.000 usecs\n"):
            self.assertEqual(self.points(text), [("latency", 2, 1, 131072, 125)])

    def test_netgauge_gives_a_latency_and_direct_figures(self):
        document = self.read("# Info: (0): Netgauge v2.4.6 MPI enabled\n"
                             " L=1.500000  s=1  o_s=0.1  o_r=0.2  g=-nan  G=-nan (-nan GiB/s)\n"
                             " L=1.500000  s=1025  o_s=0.2  o_r=0.3  g=0.2  G=0.0001 (78 GiB/s)\n")
        self.assertEqual([row["measured_us"] for row in document["rows"]], [1.5])
        self.assertEqual(document["summary"]["direct_figures"], 5)

    def test_bandwidth_test_sums_its_devices(self):
        self.assertEqual(self.points(
            " Host to Device Bandwidth, 2 Device(s)\n PINNED Memory Transfers\n"
            f"   Transfer Size (Bytes)\tBandwidth(MB/s)\n   {32 * MIB}\t\t20000.0\n"
            "bandwidthTest-D2H-Pinned, Bandwidth = 12.5 GB/s, Time = 0.00008 s, Size = 1000000 "
            "bytes, NumDevsUsed = 1\n", on="dgx-a100"),
            [("to-device", 1, 1, 32 * MIB, 3200), ("from-device", 1, 1, 1000000, 80)])

    def test_gpcnet_alone_and_under_congestion(self):
        head = "  Test with 10 MPI ranks (10 nodes)\n"
        rows = ("| RR Two-sided Lat (8 B) | 2.5 | 4.0 | usec |\n"
                "| RR Two-sided BW (131072 B) | 1000.0 | 900.0 | MiB/s/rank |\n")
        self.assertEqual(self.points(head + rows),
                         [("exchange", 10, 1, 8, 5), ("exchange", 10, 1, 131072, 250)])
        quick = ("--on", "ib-edr", "--set", "bench.message_budget=2000")
        alone, congested = self.rows("validate", self.write("load.txt", (
            f"{head}  8 nodes running Congestion Tests\n{rows}"
            f"| Network Tests running with Congestion Tests |\n{rows}")), *quick)
        simulated = self.row("bench", "gpcnet", "--nodes", 10, "--ppn", 1, *quick)
        self.all_close([alone["time_us"], congested["time_us"]],
                       [simulated["latency_alone_us"], simulated["time_us"]])


class VersionsAndOptions(Reading):
    RANGE = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]"
    NCCL_ROWS = ("# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                 "64 16 float sum -1 20.50 0.00 0.00 0 19.00 0.00 0.00 0\n")

    def test_imb_s_reduce_scatter_counts_a_block_from_2019_update_1(self):
        for version, name, size in (("s 2019", "Reduce_scatter", 64),
                                    ("s 2019 Update 1", "Reduce_scatter", 512),
                                    ("s 2021.3", "Reduce_scatter_block", 512)):
            text = imb(version, name, 8, self.RANGE, "64 1000 1 5 3")
            self.assertEqual(self.listed(text, "@4x2"), [("reduce_scatter", 4, 2, size, 3)])

    def test_a_window_follows_the_release_and_the_command(self):
        def uniband(version, options=""):
            return imb(version, "Uniband", 2, "#bytes #repetitions Mbytes/sec Msg/sec",
                       "8 1000 8.00 1000000").replace("part\n", f"part\n# IMB-MPI1 {options}\n")
        for text, window in ((uniband("s 2021.1"), 64), (uniband("s 2021.10"), 256),
                             (uniband("s 2021.3", "-window_size 16"), 16),
                             ("srun osu_bw -W 4\n# OSU MPI Bandwidth Test v7.4\n8 2.00\n", 4)):
            (row,) = self.read(text)["rows"]
            simulated = self.row("bench", "bandwidth", "--on", "ib-edr", "--suite", row["suite"],
                                 "--sizes", 8, "--set", f"bench.window={window}")
            self.close(row["bandwidth_MBps"], simulated["bandwidth_MBps"])

    def test_imb_s_map_deals_ranks_to_nodes(self):
        text = imb_ping_pong(1.2).replace("part\n", "part\n# IMB-MPI1 -map 24x2 PingPong\n")
        self.assertEqual(self.listed(text, "@2x24"), [("latency", 2, 1, 8, 1.2)])
        self.refuses(text, "@4x12", "-map")

    def test_where_the_buffers_were(self):
        osu = "# OSU MPI-CUDA Latency Test v7.4\n8 3.00\n"
        for text, memory in (("mpirun -np 2 osu_latency -d cuda D H\n" + osu, "device-host"),
                             (osu.replace("MPI-CUDA", "RCCL"), "device"),
                             (imb_ping_pong(5).replace("part", "part (GPU)"), "device"),
                             ("allocated 4 bytes of GPU buffer at 0x7f\n Send Latency Test\n" +
                              PERFTEST_LATENCY, "device")):
            self.assertEqual(self.listing(text)["rows"][0]["memory"], memory)

    def test_the_first_nccl_tests_count_milliseconds(self):
        self.assertEqual(self.listed(
            "# Using devices\n" + "".join(f"#   Rank {r} on n0 device {r} [0x04] P100\n"
                                          for r in range(4)) +
            "# bytes N type op time algbw busbw res time algbw busbw res\n"
            "4000000 1000000 float sum 0.500 8.00 12.00 0e+00 0.400 10.00 15.00 0e+00\n"),
            [("allreduce", 1, 4, 4000000, 500)])

    def test_perftest_s_banners_and_addresses(self):
        table = "#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n1000 5000 0.00 8.00\n"
        self.assertEqual(self.listed(f" RDMA_Write Bidirectional Post List BW Test\n{table}"),
                         [("bibandwidth", 2, 1, 1000, 2)])
        for last, nodes in (("01", 1), ("02", 2)):
            self.assertEqual(self.listed(
                " RDMA_Write_imm BW Test\n local address: LID 0000 QPN 0x1\n GID: 10:00:00:01\n"
                f" remote address: LID 0000 QPN 0x2\n GID: 10:00:00:{last}\n{table}"),
                [("bandwidth", nodes, 2 // nodes, 1000, 1)])

    def test_runs_that_time_something_else_are_left_out(self):
        nccl = "# Collective test starting: all_reduce_perf\n" + NCCL_HEAD + self.NCCL_ROWS
        for text, phrase in (
                (nccl.replace("3 Group  0", "3 Group  1"), "several groups"),
                (nccl.replace(" time ", " cputime "), "(-C)"),
                (nccl.replace("(factor)", "(factor) agg iters: 8"), "(-m)"),
                (nccl.replace("all_reduce", "alltoallv"), "uneven"),
                (imb_ping_pong(1.2).replace("MPI-1", "IMB-P2P"), "IMB-P2P"),
                (OSU_LATENCY.replace("(us)", "(us) Transmit Size") + "8 1.50 4\n", "datatypes"),
                (OSU_LATENCY + "8 1.50 Fail\n", "validation"),
                ("srun osu_bw_fan_in\n# OSU MPI Bandwidth Test v7.4\n8 2.00\n", "fan_in"),
                ("# OSU MPI-MANAGED Non-blocking Gather Latency Test\n8 2.00\n", "managed"),
                (f" Send Latency Test\n Dual-port : ON\n{PERFTEST_LATENCY}", "two ports")):
            self.refuses(text, "@2x2", phrase)

    def test_fewer_pairs_than_the_launch_has_are_its_first_ranks(self):
        self.assertEqual(self.listed(
            "srun -N 2 -n 16 osu_mbw_mr -p 2\n# OSU MPI Multiple Bandwidth / Message Rate Test\n"
            "# [ pairs: 2 ] [ window size: 64 ]\n4000 2000.00 500000.00\n"),
            [("message-rate", 1, 4, 4000, 4)])


class Logs(Reading):
    def test_only_the_benchmark_s_own_launch_gives_its_job(self):
        for log, job in (("srun -N 4 -n 4 hostname\nsrun ./osu_allreduce", (4, 8)),
                         ("srun -N 4 -n 4 hostname\nsrun -N 2 -n 6 ./osu_allreduce", (2, 3)),
                         ("mpirun -np 1 osu_allreduce : -np 31 osu_allreduce", (4, 8)),
                         ("mpirun -np 32 -H a:8 -H b:8 -H c:8 -H d:8 osu_allreduce", (4, 8)),
                         ("mpirun -np 4 -H n1:4 osu_allreduce", (1, 4))):
            self.assertEqual(self.listed(f"{log}\n{OSU_ALLREDUCE}", "@4x8"),
                             [("allreduce", *job, 4, 3.5)])

    def test_a_sentence_with_tabs_is_no_heading(self):
        text = f"{OSU_LATENCY}The\tlatency\tof\t8\tbytes\n8\t1.50\n"
        self.assertEqual(self.listed(text), [("latency", 2, 1, 8, 1.5)])

    def test_open_mpi_5_s_labels(self):
        text = "".join(f"[prterun-n1-77@1,0]<stdout>: {line}\n"
                       for line in OSU_ALLREDUCE.splitlines())
        self.assertEqual(self.listed(text, "@2x2"), [("allreduce", 2, 2, 4, 3.5)])

    def test_repeats_become_a_median_and_a_spread(self):
        (row,) = self.read("".join(f"run {time}\n{OSU_LATENCY}8 {time}\nreal 0.52\n"
                                   for time in ("1.00", "9.00", "1.20")))["rows"]
        self.assertEqual((row["measured_us"], row["repeats"], row["line"]), (1.2, 3, 5))
        self.close(row["spread"], 1.4826 * 0.2 / 1.2)

    def test_launchers_give_the_job(self):
        for command in ("srun -N 4 -n 8", "mpirun -np 8 --map-by ppr:2:node", "aprun -n 8 -N 2",
                        "mpiexec -n 8 -ppn 2", "jsrun -n 4 -a 2 -r 1", "SRUN -N 4 -n 8"):
            self.assertEqual(self.points(f"+ {command} ./osu_allreduce -i 5\n{OSU_ALLREDUCE}"),
                             [("allreduce", 4, 2, 4, 3.5)])

    def test_a_command_in_capitals_cannot_tell_nodes_from_ranks(self):
        self.refuses(f"SRUN -N 8 OSU_ALLREDUCE\n{OSU_ALLREDUCE}", "", "bad.txt@16x32")

    def test_a_listing_of_several_commands_gives_none(self):
        self.refuses(f"srun -N 4 -n 8 a\nsrun -N 2 -n 2 b\n{OSU_ALLREDUCE}", "", "bad.txt@16x32")

    def test_labels_compression_and_line_ends_change_nothing(self):
        text = "".join(f"[1,0]<stdout>:{line}\r\n" for line in OSU_ALLREDUCE.splitlines())
        self.assertEqual(self.points(gzip.compress(text.encode()), "@2x2"),
                         [("allreduce", 2, 2, 4, 3.5)])

    def test_a_suffix_picks_benchmarks_and_a_pair_is_a_launch_of_its_own(self):
        text = f"{OSU_LATENCY}8 1.50\n{OSU_ALLREDUCE}"
        self.assertEqual(self.points(text, "@4x8"),
                         [("latency", 2, 1, 8, 1.5), ("allreduce", 4, 8, 4, 3.5)])
        self.assertEqual(self.points(text, "@1x2,osu_latency"), [("latency", 1, 2, 8, 1.5)])

    def test_a_collective_too_slow_for_two_ranks_is_left_out(self):
        document = self.read(f"{OSU_LATENCY}8 1.50\n" + OSU_ALLREDUCE.replace("3.50", "40"), "@2x1")
        self.assertEqual([row["benchmark"] for row in document["rows"]], ["latency"])
        self.assertIn("@16x32,allreduce", str(document["warnings"]))

    def test_a_ping_pong_inside_one_node_is_flagged(self):
        waiting = "# ( 46 additional processes waiting in MPI_Barrier)\n"
        for text, suffix, nodes in ((imb_ping_pong(0.33), "@2x1", 1),
                                    (imb_ping_pong(0.95, waiting), "@2x24", 1),
                                    (imb_ping_pong(0.95, waiting), "@2x24,cyclic", 2),
                                    (imb_ping_pong(0.95), "@2x1", 2)):
            document = self.read(text, suffix)
            (row,) = document["rows"]
            self.assertEqual((row["nodes"], row["flag"]), (nodes, [0, "inside-node", None][nodes]))
            self.assertEqual("inside one node" in str(document["warnings"]), nodes == 1)

    def test_what_is_left_out_is_counted(self):
        document = self.read(
            imb("s 2018", "PingPong", 2, "#bytes #repetitions t[usec] Mbytes/sec",
                "8 1000 1.50 5.33", "16 time-out.; Time limit is over", "32 1000") +
            "# OSU MPI_Put Latency Test v5.6\n# Size Latency (us)\n1 2.00\n2 2.00\n")
        self.assertEqual((len(document["rows"]), document["summary"]["skipped"]), (1, 4))
        self.assertIn("out.txt:10: left out 2 rows of OSU MPI_Put", str(document["warnings"]))

    def test_bad_files_and_suffixes(self):
        self.refuses("hello\n", "", "bad.txt: holds no measurements")
        self.refuses(OSU_LATENCY, "", "no results")
        self.refuses(OSU_ALLREDUCE, "@16by32", "16by32", "16x32")
        self.refuses(OSU_ALLREDUCE, "@0x4", "0x4")
        self.refuses(imb("s 2018", "Barrier", 64, "#repetitions t_avg[usec]", "1000 5.00"), "@2x4",
                     "bad.txt:5", "64 ranks", "@16x4")


class Tables(Reading):
    HEAD = "benchmark,nodes,ppn,bytes,time_us,time_max_us,bandwidth_MBps\n"

    def test_each_result_column_is_set_against_its_own_figure(self):
        # On STAR a message takes 2 us and 1 us a kB. The root of a linear gather waits for three.
        rows = self.rows("validate", self.write("m.csv", self.HEAD + "latency,2,1,1000,6,,\n"
                                                "gather,4,1,1000,,4,\nlatency,2,1,8000,,,400\n"),
                         *STAR, "--algorithm", "linear")
        self.all_close([row["measured_us"] for row in rows], [6, 4, 20])
        self.all_close([row["error"] for row in rows], [-0.5, 0.25, -0.5], 0.01)

    def test_our_own_results_come_back_without_error(self):
        for words in (["bibandwidth", "--ppn", 2, "--vary", "bench.window=4,8"],
                      ["bcast", "--nodes", 3, "--ppn", 2, "--suite", "imb", "--placement", "cyclic",
                       "--algorithm", "linear,binomial"], ["barrier"], ["exchange", "--nodes", 3]):
            text = self.run_wirelag("bench", *words, "--on", "ib-edr", "--sizes", "8,64K", "--csv")
            for row in self.read(text.stdout)["rows"]:
                self.close(row["error"], 0)

    def test_a_spreadsheet_saves_semicolons_and_decimal_commas(self):
        self.assertEqual(self.points('Results\n\n"Benchmark";"Nodes";"PPN";"Bytes";"time_us"\n'
                                     "PingPong;2;1;4 KiB;2,5\n;;;;\n"),
                         [("latency", 2, 1, 4096, 2.5)])

    def test_a_table_of_processes_takes_its_benchmark_from_the_name(self):
        rows = self.read("Algorithm,Allocation,Processes,MessageSize,Latency\n"
                         "BinaryTree,core,6,8,1.5\nDefault,node,6,8,2.5\n", "@2x4",
                         name="bcast_thin.csv")["rows"]
        self.assertEqual([(row["benchmark"], row["algorithm"], row["nodes"], row["ppn"])
                          for row in rows], [("bcast", "binary", 2, 4), ("bcast", None, 2, 3)])

    def test_bad_cells_name_their_line(self):
        for row, phrase in (("latency,2,1,8,-1,,", "time_us"), ("latency,2,1,8,nan,,", "time_us"),
                            ("latency,2.5,1,8,1,,", "nodes"), ("latency,2,1,1.024,1,,", "bytes"),
                            ("latncy,2,1,8,1,,", "did you mean"),
                            ("latency,2,1,8,1,5,,,7", "cells")):
            self.refuses(f"{self.HEAD}{row}\n", "", "bad.txt:2", phrase)
        self.refuses("benchmark,nodes,ppn,bytes,speed\n", "", "no column of results")

    def test_units_stand_in_headings_or_cells(self):
        for heading, cells in (("Size (KiB),Latency (ms)", "4,0.002"), ("bytes,Time (µs)", "4k,2"),
                               ("bytes,time_us", "4 KiB,2000ns"), ("size,latency_ns", "4096,2 µs"),
                               ("bytes,bandwidth_Mbps", "4096,16384"),
                               ("bytes,Time (s),BW [GB/s]", "4096,60,2.048"),
                               ("bytes,bandwidth_MBps", "4096,16.384 Gb/s")):
            self.assertEqual(self.listed(f"{heading}\n{cells}\n", "@2x1,latency"),
                             [("latency", 2, 1, 4096, 2)])

    def test_what_has_two_readings_is_refused(self):
        for table, *phrases in (("bytes,time_us\n4KB,2", "4000 or 4096"),
                                ("Size (KB),time_us\n4,2", "4000 or 4096"),
                                ("bytes,bandwidth_mbps\n8,2", "2 Mbit/s", "2 MB/s"),
                                ("bytes;bandwidth_MBps\n8;2,5\n16;24.100", "points and commas"),
                                ("nodes,ppn,bytes,Latency (min)\n2,1,8,2", "no column of")):
            self.refuses(table, "@2x1,latency", *phrases)

    def test_a_file_of_measure_has_a_version_and_an_end(self):
        body = f"{self.HEAD}latency,2,1,8,1,,\n"
        self.refuses(f"# wirelag measure, format 2\n{body}", "", "bad.txt:1", "format 1")
        self.refuses(f"# wirelag measure, format 1\n{body}", "", "stop before their last line")


@needs_shared
class Published(Case):
    def test_every_dialect_is_read(self):
        large = ("imb-2018-out-of-mem", "imb-time-out", "osu-5.9-cut-short")
        for path in sorted((SHARED / "measured/dialects").iterdir()):
            if path.suffix == ".tsv":
                continue
            with self.subTest(path.name):
                # No size is asked for, so the file is read and nothing is simulated.
                self.refused(["validate", f"{path}@{64 if path.stem in large else 2}x128", "--on",
                              "ib-edr", "--sizes", "1000GiB"], "none of these sizes was measured")

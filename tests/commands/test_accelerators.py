"""Buffers, compute and ranks on accelerators, against closed forms."""

import itertools

import test_chakra as chakra
import test_recording_format as recorded
from support import ROOT, STAR, Case, settings

# Times are microseconds. The network is STAR's, and nothing else takes time unless a test says so.
WIRE, HOST_LINK, PEER_LINK = 1e3, 2e3, 10e3  # bytes a microsecond
LATENCY, LAUNCH, SYNC = 2, 3, 5
MB = 1000000
MACHINE = dict(
    node__accelerator__count=1, node__accelerator__memory="1GB",
    node__accelerator__launch=f"{LAUNCH}us", node__accelerator__synchronise=f"{SYNC}us",
    node__sockets=1, node__accelerator__slot="coherent",
    node__accelerator__host_link__bandwidth="2GB/s", node__accelerator__peers__topology="mesh",
    node__accelerator__peers__bandwidth="10GB/s",
    mpi__matching="on-arrival", mpi__device__aware="yes", mpi__device__direct_level="sockets",
    mpi__device__peer_level="sockets", mpi__device__reductions="device", mpi__device__mapped="no")


def machine(**changes):
    return [*STAR, *settings(**{**MACHINE, **changes})]


def copy(size, rate=HOST_LINK):
    return LAUNCH + size / rate + SYNC


class DeviceCase(Case):
    def bench(self, name, size, *options, **changes):
        return self.row("bench", name, "--sizes", size, *options, *machine(**changes))

    def latency(self, size, path, *options, memory="device", **changes):
        return self.bench("latency", size, "--memory", memory, "--path", path, *options, **changes)

    def one_message(self, size, *options, **changes):
        """When a receive ends that was posted before its send."""
        trace = self.trace(f"send 1 0 {size} 2", f"recv 0 0 {size} 2")
        return self.finishes(trace, *options, *machine(**changes))[1]


class Paths(DeviceCase):
    def test_direct_runs_at_the_slowest_link(self):
        for model in ("flow", "loggp"):
            time = self.one_message(MB, "--memory", "device", "--path", "direct", "--model", model,
                                    node__accelerator__host_link__bandwidth="0.5GB/s")
            self.close(time, 3 * LATENCY + MB / 500)

    def test_staged_is_the_sum_of_its_steps(self):
        for model, (memory, copies) in itertools.product(
                ("flow", "loggp"), {"device": 2, "host-device": 1, "device-host": 1}.items()):
            time = self.one_message(MB, "--memory", memory, "--path", "staged", "--model", model)
            self.close(time, 3 * LATENCY + MB / WIRE + copies * copy(MB))

    def test_a_lone_messages_chunks_do_not_queue(self):
        trace = self.trace(f"send 1 0 {MB} 2", f"recv 0 0 {MB} 2")
        for rate in ("0.5GB/s", "2GB/s"):  # the copies are the slowest step, and then the wire
            options = ["--memory", "device", "--path", "pipelined", *machine(
                mpi__device__chunk=MB // 8, node__accelerator__host_link__bandwidth=rate)]
            self.assertTrue(0 <= self.row("replay", trace, *options)["critical_queueing_us"] < 0.01)
            stages = self.row("explain", "latency", "--sizes", MB, *options)["stages"]
            self.assertLess(sum(s["time_us"] for s in stages if s["name"] == "queueing"), 0.01)

    def test_rails_that_starve_a_copy_get_a_warning(self):
        bench = ["bench", "latency", "--on", "dgx-a100", "--memory", "device", "--sizes", "4MiB",
                 "--path", "pipelined", "--set"]
        self.warned([*bench, "fabric.link.bandwidth=20GB/s"], "rails fill a PCI Express link")
        self.assertEqual(self.document(*bench, "fabric.link.bandwidth=10GB/s")["warnings"], [])

    def test_explain_gives_each_copy_its_own_time(self):
        row = self.row("explain", "latency", "--sizes", MB, "--memory", "device",
                       "--path", "staged", *machine())
        stages = {stage["name"]: stage["time_us"] for stage in row["stages"]}
        self.all_close([stages[name] for name in ("launch", "copy to host", "transfer",
                                                  "copy to device")],
                       [2 * LAUNCH, copy(MB) - LAUNCH, MB / WIRE, copy(MB) - LAUNCH])

    def test_pipelined_is_its_slowest_step_and_a_chunk_of_the_others(self):
        for chunk in (MB // 10, MB // 4):
            time = self.one_message(MB, "--memory", "device", "--path", "pipelined",
                                    mpi__device__chunk=chunk)
            self.close(time, 3 * LATENCY + MB / WIRE + 2 * copy(chunk))

    def test_one_buffer_makes_the_pipeline_stop_and_wait(self):
        time = self.one_message(MB, "--memory", "device", "--path", "pipelined",
                                mpi__device__chunk=MB // 4, mpi__device__chunks=1)
        self.close(time, LATENCY + 4 * (2 * LATENCY + MB / 4 / WIRE + 2 * copy(MB / 4)))

    def test_staged_messages_of_one_pair_do_not_overlap(self):
        row = self.bench("bandwidth", 10 * MB, "--memory", "device", "--path", "staged")
        self.close(row["bandwidth_MBps"], 1 / (1 / WIRE + 2 / HOST_LINK), 2e-3)

    def test_a_small_message_waits_for_two_copies_or_is_loaded_and_stored(self):
        row = self.latency(1000, "staged")
        self.close(row["time_us"], LATENCY + 1 + 2 * copy(1000))
        mapped = dict(mpi__device__mapped="yes", node__accelerator__mapped_latency="1us",
                      node__accelerator__mapped_read="0.5GB/s",
                      node__accelerator__mapped_write="4GB/s")
        row = self.latency(1000, "pipelined", **mapped)
        self.close(row["time_us"], (1 + 2) + LATENCY + 1 + 0.25)
        self.assertEqual(row["device_path"], "mapped")
        # Loads are now slower than a copy, and stores are not.
        self.close(self.latency(8000, "pipelined", **mapped)["time_us"],
                   copy(8000) + LATENCY + 8 + 2)
        self.close(self.latency(1000, "direct", **mapped)["time_us"], LATENCY + 1 + 0.25)

    def test_a_small_message_is_stored_without_a_copy_on_the_host(self):
        row = self.latency(1000, "direct", mpi__device__mapped="yes",
                           node__accelerator__mapped_write="4GB/s",
                           node__cpu__copy_bandwidth="1MB/s")
        self.close(row["time_us"], LATENCY + 1 + 0.25)

    def test_inside_a_node_direct_is_one_copy_over_the_peer_link(self):
        for path, expected in (("direct", copy(MB, PEER_LINK)), ("staged", 2 * copy(MB)),
                               ("pipelined", copy(MB) + copy(MB / 10))):
            time = self.one_message(MB, "--ppn", 2, "--memory", "device", "--path", path,
                                    node__accelerator__count=2, mpi__device__chunk=MB // 10)
            self.close(time, expected)

    def test_copy_engines_bound_the_copies_at_once(self):
        """Rank 0 fetches from three peers, each over a link of its own."""
        trace = self.trace("; ".join(f"irecv {peer} 0 {MB} 2" for peer in (1, 2, 3)) + "; waitall",
                           *[f"send 0 0 {MB} 2"] * 3)
        each = MB / PEER_LINK
        for engines, expected in ((1, LAUNCH + 3 * each), (2, LAUNCH + 2 * each),
                                  (3, 3 * LAUNCH + each)):
            finish = self.finishes(trace, "--ppn", 4, "--memory", "device", *machine(
                node__accelerator__count=4, node__accelerator__copy_engines=engines))[0]
            self.close(finish, expected + SYNC)

    def test_a_nic_fetches_from_an_accelerator_over_the_whole_way(self):
        """A read's request and reply, and then the data, cross the host link; at the far end only
        the data does."""
        far = self.latency(8, "direct", node__accelerator__host_link__latency="10us",
                           node__bus__latency="1us", mpi__rdma__direct="yes")
        near = self.latency(8, "direct", node__bus__latency="1us", mpi__rdma__direct="yes")
        self.close(far["time_us"] - near["time_us"], 4 * 10)

    def test_auto_follows_the_library_and_says_why(self):
        inside = ("--nodes", 1, "--ppn", 2)
        for path, rule, options, changes in (
                ("direct", "within mpi.device.direct_level", (), {}),
                ("pipelined", "beyond mpi.device.direct_level", (),
                 dict(mpi__device__direct_level="never")),
                ("pipelined", "no RDMA", (), dict(mpi__transport="tcp")),
                ("staged", "takes no device buffers", (), dict(mpi__device__aware="no")),
                ("direct", "within mpi.device.peer_level", inside, {}),
                ("pipelined", "beyond mpi.device.peer_level", inside,
                 dict(mpi__device__peer_level="never"))):
            changes["node__accelerator__count"] = 2
            row = self.latency(MB, "auto", *options, **changes)
            self.assertEqual((row["path"], row["device_path"]), ("auto", path))
            self.assertIn(rule, row["rule"])
            self.close(row["time_us"], self.latency(MB, path, *options, **changes)["time_us"])

    def test_only_the_direct_path_goes_on_while_the_program_computes(self):
        def overlap(path, progress):
            return self.bench("overlap", MB, "--memory", "device", "--path", path,
                              "--progress", progress)["overlap"]
        self.assertGreater(overlap("direct", "offload"), 0.95)
        self.assertLess(overlap("pipelined", "offload"), 0.8)
        self.assertLess(overlap("pipelined", "spin"), 0.05)
        self.assertGreater(overlap("pipelined", "thread"), 0.95)

    def test_a_staged_get_goes_through_both_hosts(self):
        options = ("--memory", "device", "--set", "bench.read=one-sided", "--path")
        self.close(self.bench("remote-read", MB, *options, "direct")["time_us"],
                   2 * LATENCY + MB / WIRE)
        self.close(self.bench("remote-read", MB, *options, "staged")["time_us"],
                   2 * LATENCY + MB / WIRE + 2 * copy(MB))

    def test_options_are_lists_and_inputs_of_the_rows(self):
        arguments = ["bench", "latency", "--sizes", MB, *machine(), "--memory", "host,device",
                     "--path", "staged,direct"]
        self.assertEqual([(row["memory"], row["path"], row["device_path"])
                          for row in self.rows(*arguments)],
                         [("host", "staged", None), ("host", "direct", None),
                          ("device", "staged", "staged"), ("device", "direct", "direct")])
        self.assertRegex(self.run_wirelag(*arguments).stdout, r"device +staged")


class Collectives(DeviceCase):
    """Two ranks, so each step is one exchange."""

    def time(self, name, *options, **changes):
        return self.bench(name, MB, *options, **changes)["time_us"]

    def test_a_library_that_reduces_on_the_host_copies_the_whole_vector_each_way(self):
        self.close(self.time("allreduce", "--memory", "device", mpi__device__reductions="host"),
                   self.time("allreduce") + 2 * copy(MB))

    def test_a_staged_collective_copies_its_whole_input_and_result(self):
        self.close(self.time("allgather", "--memory", "device", "--path", "staged"),
                   copy(MB) + self.time("allgather") + copy(2 * MB))

    def test_a_staged_scatterv_copies_each_block_to_its_device(self):
        trace = self.trace(f"scatterv 0 {MB} 0", f"scatterv 0 0 {MB}")
        self.close(self.finishes(trace, "--memory", "device", "--path", "staged", *machine())[1],
                   copy(MB) + self.finishes(trace, *machine())[1] + copy(MB))

    def test_a_reduction_on_the_device_is_a_kernel(self):
        row = self.bench("reduce", MB, "--memory", "device", "--algorithm", "binomial",
                         node__accelerator__memory_bandwidth="30GB/s")
        alone = self.bench("reduce", MB, "--algorithm", "binomial")
        self.close(row["time_max_us"], alone["time_max_us"] + LAUNCH + 3 * MB / 30e3 + SYNC)
        self.assertEqual(row["device_path"], "direct")


class Kernels(DeviceCase):
    """Collectives that run as NCCL's do."""

    def nccl(self, name, size, rule, *options, **changes):
        changes = {"node__accelerator__count": 2, "mpi__device__kernels": "yes",
                   "node__accelerator__channel_bandwidth": "1GB/s", "mpi__nccl__simple": "7us",
                   f"mpi__overrides__{name.removeprefix('i')}": rule, **changes}
        return self.bench(name, size, "--nodes", 1, "--ppn", 2, *options, **changes)

    def test_channels_run_at_once_and_the_host_pays_one_launch(self):
        for channels in (1, 4):
            row = self.nccl("allreduce", 512000, f"nccl-ring channels={channels} protocol=simple")
            self.assertEqual(row["memory"], "device")
            self.close(row["cpu_overhead_us"], LAUNCH)
            # Each channel sends half its share, adds and sends the other, and perhaps copies one.
            passes = (row["time_us"] - LAUNCH - SYNC) / (512 / channels / 2)
            self.assertTrue(2 < passes < 3.3, passes)

    def test_a_kernel_goes_on_while_the_program_computes(self):
        row = self.nccl("iallreduce", MB, "nccl-ring channels=2 protocol=simple")
        self.close(row["overlap"], 1 - LAUNCH / row["pure_us"], 1e-3)


class Memory(DeviceCase):
    def test_a_buffer_that_does_not_fit_is_refused(self):
        small = machine(node__accelerator__memory=4 * MB)
        for name, fits, options in (("latency", 4 * MB, ()), ("allreduce", 2 * MB, ()),
                                    ("allgather", MB, ("--nodes", 3)),
                                    ("alltoall", MB // 2, ("--nodes", 4)),
                                    ("latency", 2 * MB, ("--ppn", 2))):
            arguments = ["bench", name, "--memory", "device", *options, *small, "--sizes"]
            self.row(*arguments, fits)
            self.refused([*arguments, fits + 4], "does not fit", "node.accelerator.memory")

    def test_what_cannot_work_is_refused_with_its_cure(self):
        bench = ["bench", "latency", "--sizes", 8]
        self.refused([*bench, *STAR, "--memory", "device"], "--memory", "no accelerator",
                     "dgx-h100")
        self.refused([*bench, *STAR, "--memory", "devise"], "device")
        self.refused([*bench, *machine(mpi__transport="tcp"), "--memory", "device", "--path",
                      "direct"], "--path", "needs RDMA")
        self.refused([*bench, "--loggops", "L=1", "--memory", "device"], "--loggops")
        halo = ["bench", "halo", "--set", "pattern.flops=1e9"]
        self.refused([*halo, *STAR, "--set", "pattern.on=device"], "has none", "pattern.on=host")
        self.refused([*halo, "--loggops", "L=1"], "no roofline")
        self.refused([*halo, *STAR, "--set", "pattern.compute=1us"], "one or the other")
        self.refused([*halo, *STAR, "--set", "pattern.chunks=2"], "pattern.to_device")
        self.refused([*halo, *STAR, "--set", "pattern.second.flops=2"], "does not use")

    def test_what_is_doubtful_is_warned_of(self):
        bench = ["bench", "latency", "--sizes", 8]
        self.warned([*bench, *machine(), "--memory", "device", "--ppn", 3], "3 ranks share")
        self.warned([*bench, *STAR, "--path", "staged"], "add --memory device")
        self.warned([*bench, *machine(mpi__device__aware="no"), "--memory", "device", "--path",
                     "direct"], "could only use the staged path")

    def test_ranks_on_the_accelerator_run_the_library_more_slowly(self):
        phi = dict(node__accelerator__runs_ranks="yes", node__accelerator__cores=4,
                   node__accelerator__core_speed=0.125, node__nic__send_overhead="1us")
        for memory, overhead in (("host", 1), ("device", 8), ("host-device", 4.5)):
            self.close(self.latency(1000, "direct", memory=memory, **phi)["time_us"],
                       overhead + LATENCY + 1)
        self.assertEqual(self.latency(8, "auto", "--ppn", "full", **phi)["ppn"], 4)


class Recordings(recorded.WrittenCase):
    DEVICE = 16

    def exchange(self, sender, receiver, size=MB):
        return self.trace(
            recorded.call(recorded.message(recorded.SEND, 1, size=size, flags=sender)),
            recorded.call(recorded.message(recorded.RECEIVE, 0, size=size, flags=receiver)))

    def test_its_own_device_buffers_are_kept_unless_memory_is_given(self):
        options = ["--ppn", 1, "--path", "staged", *machine()]
        for ends, (size, handshake) in itertools.product(
                itertools.product((0, self.DEVICE), repeat=2), ((1000, 0), (MB, 2 * LATENCY))):
            trace = self.exchange(*ends, size)
            plain = handshake + LATENCY + size / WIRE
            row = self.row("replay", trace, *options, "--per-rank")
            self.close(row["rank_finish_us"][1], plain + sum(ends) / self.DEVICE * copy(size))
            self.assertEqual(row["memory"], "recorded" if any(ends) else "host")
            row = self.row("replay", trace, *options, "--per-rank", "--memory", "host")
            self.close(row["rank_finish_us"][1], plain)
        self.refused(["replay", trace, *STAR], "no accelerator", "--memory host")

    def test_a_message_from_the_host_does_not_overtake_one_from_the_device(self):
        sends = [recorded.message(recorded.SEND, 1, size=50000, flags=self.DEVICE, request=1),
                 recorded.message(recorded.SEND, 1, size=8)]
        receives = [recorded.message(recorded.RECEIVE, 0, size=size) for size in (50000, 8)]
        trace = self.trace(recorded.call(*sends, (recorded.DONE, 1)), recorded.call(*receives))
        document = self.document("replay", trace, "--ppn", 1, *machine())
        self.assertNotIn("larger than their receive", str(document["warnings"]))

    def test_a_put_takes_the_path_and_an_accumulate_adds_on_the_device(self):
        put = (recorded.PUT, 4, 0, self.DEVICE, 2, 1, MB)
        add = (recorded.PUT, 4, 0, self.DEVICE | 8, 2, 1, MB)
        window = recorded.call((recorded.COMMUNICATOR, 4, recorded.WORLD, 0, 0, 2, 2))
        for (access, kernels), (path, copies) in itertools.product(
                ((put, 0), (add, 1)), (("direct", 0), ("staged", 2))):
            trace = self.trace(window + recorded.call(access), window)
            row = self.row("replay", trace, "--ppn", 1, "--path", path,
                           *machine(node__accelerator__memory_bandwidth="30GB/s"))
            self.close(row["time_us"], 2 * LATENCY + MB / WIRE + copies * copy(MB)
                       + kernels * (LAUNCH + 3 * MB / 30e3 + SYNC))


class Rooflines(DeviceCase):
    # The host has 8 Gflop/s and 4 GB/s, and the device 100 of each.
    ROOFS = dict(node__cores=8, node__cpu__memory_bandwidth="4GB/s",
                 node__accelerator__flops="100Gflop/s",
                 node__accelerator__memory_bandwidth="100GB/s")

    def step(self, name="halo", *options, **pattern):
        changes = {f"pattern__{key}": value for key, value in pattern.items()}
        return self.bench(name, MB, "--nodes", 1, *options, **self.ROOFS, **changes)

    def test_the_lower_roof_sets_the_time(self):
        for flops, size in ((8e6, 1000), (8e6, 40 * MB)):
            self.close(self.step(flops=flops, bytes=size)["time_us"], max(flops / 8e3, size / 4e3))
            self.close(self.step(flops=flops, bytes=size, on="device")["time_us"],
                       LAUNCH + max(flops, size) / 100e3 + SYNC)

    def test_only_a_kernel_that_follows_no_copy_is_slow_to_begin(self):
        late = settings(node__accelerator__kernel_delay="7us")
        self.close(self.step("halo", *late, flops=8e6, on="device")["time_us"],
                   LAUNCH + 7 + 80 + SYNC)
        fed = dict(flops=8e6, to_device=MB)
        self.assertEqual(self.step("halo", *late, **fed)["time_us"],
                         self.step("halo", **fed)["time_us"])

    def test_a_step_is_divided_as_its_compute_would_be(self):
        for name in ("cg", "fft", "wavefront", "data-parallel", "pipeline-parallel"):
            self.close(self.step(name, flops=8e6)["compute_us"], 1000)

    def test_ranks_share_the_roofs(self):
        self.close(self.step("offload", "--ppn", 2, flops=8e6, on="host")["time_us"], 2000)
        row = self.step("offload", "--ppn", 2, flops=8e6, second__on="device")
        self.close(row["time_us"], 2 * 80 + 2 * (LAUNCH + SYNC))

    def test_copies_are_staged_or_overlap_the_kernel(self):
        work = dict(flops=2e8, to_device=MB, from_device=2 * MB)
        staged = self.step(**work)
        self.close(staged["time_us"], 3 * LAUNCH + 500 + 2000 + 1000 + SYNC)
        self.close(staged["compute_us"], 2000)
        self.close(self.step(**work, chunks=10)["time_us"], 3 * LAUNCH + 50 + 2000 + 100 + SYNC)
        self.close(self.step(**work, on="host")["time_us"], 2e8 / 8e3)

    def test_offload_copies_only_between_different_places(self):
        work = dict(flops=1e7, second__flops=8e6)
        self.close(self.step("offload", **work)["time_us"],
                   3 * LAUNCH + 2 * MB / HOST_LINK + 100 + SYNC + 1000)
        self.close(self.step("offload", **work, on="host")["time_us"], 1250 + 1000)

    def test_chunks_without_copies_are_warned_of(self):
        for name, change, is_unused in (("offload", dict(pattern__on="host"), True),
                                        ("offload", dict(pattern__second__on="device"), True),
                                        ("offload", {}, False),
                                        ("halo", dict(pattern__to_device=8), False),
                                        ("halo", dict(pattern__to_device=8, pattern__on="host"),
                                         True)):
            options = machine(**self.ROOFS, pattern__flops=1e6, pattern__chunks=4, **change)
            warnings = self.document("bench", name, "--sizes", 8, *options)["warnings"]
            self.assertEqual("pattern.chunks has no effect" in str(warnings), is_unused, change)

    def test_a_traces_flops_run_where_they_are_told(self):
        trace = self.trace("compute 1e6")
        self.close(self.finishes(trace, *machine(**self.ROOFS))[0], 1000)
        self.close(self.finishes(trace, *machine(**self.ROOFS, node__compute_on="device"))[0],
                   LAUNCH + 10 + SYNC)

    def test_chakra_nodes_without_a_duration_have_a_roofline(self):
        self.write("t/job.0.et", chakra.encode([
            chakra.node(0, chakra.COMPUTE, num_ops=8 * MB, tensor_size=16 * MB),
            chakra.node(1, chakra.COMPUTE, [0], us=7, num_ops=10**12)]))
        self.close(self.finishes("t", *machine(**self.ROOFS))[0], LAUNCH + 160 + SYNC + 7)
        self.close(self.finishes("t", *machine(**self.ROOFS, node__compute_on="host"))[0], 4000 + 7)
        self.warned(["replay", "t", *STAR], "take no time")


class Laws(Case):
    SYSTEM = ["--on", "dgx-h100", "--nodes", 2, "--ppn", 2, "--iterations", 1,
              "--set", "mpi.device.chunk=50kB"]

    def check(self, name, *options):
        rows = self.rows("bench", name, *self.SYSTEM, *options, "--sizes", "64,120000", "--pairs",
                         "--path", "auto,direct,staged,pipelined",
                         "--progress", "spin,yield,poll:5us,interrupt,thread,offload")
        sent = {}
        for row in rows:
            self.assertGreater(row["time_us"], 0, row)
            self.assertGreaterEqual(min(row["cpu_wait_us"], row["cpu_overhead_us"]), 0, row)
            self.assertEqual(row["pairs"], sent.setdefault(row["bytes"], row["pairs"]), row)
            has_data = any(size for *_, size in row["pairs"]) and "barrier" not in name
            self.assertEqual(row["device_path"] is not None,
                             has_data and row["memory"] != "host", row)

    def test_every_benchmark_ends_and_sends_the_same_on_every_path(self):
        names = self.benchmarks_of_one_job()
        for name, models in zip(names, itertools.cycle([("flow", "loggp"), ("loggp", "flow")])):
            short = (settings(bench__window=3) if "bandwidth" in name or name == "message-rate"
                     else settings(pattern__stages=2) if "parallel" in name or name == "wavefront"
                     else [])
            self.check(name, *short, "--mpi", "openmpi-4.1", "--model", models[0],
                       "--memory", "host,device,host-device,device-host")
            self.check(name, *short, "--mpi", "nccl-2", "--model", models[1])

    def test_a_replay_accounts_for_its_time_on_every_path(self):
        for library, memories in (("openmpi-4.1", "device,host-device"), ("nccl-2", "device")):
            for row in self.rows("replay", ROOT / "scenarios/traces/lammps-melt.wlt", "--window",
                                 "0%:25%", "--on", "dgx-h100,stampede-phi", "--ppn", 4, "--mpi",
                                 library, "--memory", memories, "--path", "direct,staged,pipelined",
                                 "--progress", "spin,interrupt", "--per-rank"):
                buckets = [row[f"{key}_us"] for key in ("compute", "cpu_overhead", "cpu_wait",
                                                        "cpu_stolen")]
                parts = [value for key, value in row.items() if key.startswith("critical_")]
                self.close(sum(buckets), sum(row["rank_finish_us"]) / row["ranks"])
                self.close(sum(parts), row["time_us"])
                self.assertGreaterEqual(min(buckets + parts), 0, row)

    def test_explanations_add_up_and_name_the_copies(self):
        for name, library in (("latency", "openmpi-4.1"), ("allreduce", "openmpi-4.1"),
                              ("allreduce", "nccl-2")):
            for row in self.rows("explain", name, *self.SYSTEM, "--mpi", library, "--memory",
                                 "device", "--sizes", "64,1MiB", "--path",
                                 "direct,staged,pipelined"):
                stages = {stage["name"]: stage["time_us"] for stage in row["stages"]}
                self.close(sum(stages.values()), row["time_us"], 1e-4)
                self.assertLess(stages.get("other waiting", 0), 0.01 * row["time_us"])
                if row["path"] == "staged" and row["bytes"] > 64:
                    self.assertLessEqual({"copy to host", "copy to device"}, set(stages))

"""Libraries' variables. What each must do comes from that library's source or manual."""

import random
import re
import subprocess

from support import WIRELAG, Case

TUNED = "OMPI_MCA_coll_tuned_"
DYNAMIC = f"{TUNED}use_dynamic_rules=1"
INTEL = ("--mpi", "intel-2019")
OLD = ("--mpi", "openmpi-1.5")
OB1 = "OMPI_MCA_pml=ob1"


def env(*words):
    """Puts --env before each assignment of a variable."""
    return [part for word in words
            for part in (["--env", word] if re.match(r"[A-Z]\w*=", str(word)) else [word])]


class VariablesCase(Case):
    def changed(self, *words, on="ib-hdr"):
        """The settings whose origin is a variable."""
        settings = self.row("show", on, *env(*words))["settings"]
        return {each["key"]: each["value"] for each in settings
                if re.search("[A-Z]_", each["origin"])}

    def call(self, name, *words, on="ib-hdr", nodes=6, sizes=4096):
        return ["bench", name, "--on", on, "--nodes", nodes, "--sizes", sizes, *env(*words)]

    def ping(self, *words, on="ib-hdr", sizes=8):
        return self.call("latency", *words, on=on, nodes=2, sizes=sizes)

    def column(self, key, arguments):
        return [row[key] for row in self.rows(*arguments)]


class General(VariablesCase):
    def test_a_variable_is_a_key_of_set_vary_and_scenarios(self):
        swept = self.rows(*self.ping("--vary", "env.UCX_TLS=unset;ud,sm;tcp"))
        self.assertEqual([(row["env.UCX_TLS"], row["transport"]) for row in swept],
                         [("unset", "rc"), ("ud,sm", "ud"), ("tcp", "tcp")])
        self.assertEqual(self.column("transport", self.ping("--set", "env.UCX_TLS=dc")), ["dc"])
        self.write("s/job.sh", "export UCX_RNDV_THRESH=0")
        self.write("s/s.cfg", 'format = 1; bench = "latency"; on = "ib-hdr"; sizes = 8;\n'
                              'env = "UCX_TLS=dc"; env-file = "job.sh";')
        row = self.row("run", "s/s.cfg")
        self.assertEqual((row["transport"], row["protocol"]), ("dc", "rendezvous-read"))
        self.assertIn("s/s.cfg:2: UCX_TLS", [choice["origin"] for choice in row["choices"]])
        self.assertEqual(self.row("run", "s/s.cfg", *env("UCX_TLS=rc"))["transport"], "rc")

    def test_a_script_that_loses_to_a_scenario_says_so(self):
        self.write("s.cfg", 'bench = "latency"; on = "ib-hdr"; sizes = 8; env = "UCX_TLS=dc";')
        self.warned(["run", "s.cfg", "--env-file", self.write("job.sh", "export UCX_TLS=tcp")],
                    "job.sh:1: UCX_TLS gives way to UCX_TLS=dc")

    def test_a_forced_algorithm_that_is_not_reproducible_gets_a_warning(self):
        self.warned(self.call("allreduce", *INTEL, "I_MPI_CBWR=2", "I_MPI_ADJUST_ALLREDUCE=1"),
                    "does not undo the recursive doubling")

    def test_the_csv_keeps_an_algorithms_settings(self):
        self.assertIn(",settings,", self.run_wirelag("list", "algorithms", "--csv").stdout)

    def test_a_file_does_not_keep_a_service_that_ucx_may_not_use(self):
        system = self.write("a.cfg", 'base = "ib-hdr"; mpi = { rdma = { service = "ud"; }; };')
        self.assertEqual(self.column("transport", self.ping("UCX_TLS=rc,dc", on=system)), ["rc"])

    def test_an_adapters_own_layer_stays_until_a_variable_rules_it_out(self):
        for on, words, transport in (
                ("omni-path", ["OMPI_MCA_btl=^openib"], "rdma"),
                ("omni-path", ["OMPI_MCA_pml=cm", "OMPI_MCA_mtl=psm2"], "rdma"),
                ("omni-path", ["OMPI_MCA_pml=^ucx"], "rdma"),
                ("omni-path", ["OMPI_MCA_mtl=^psm2,ofi", "OMPI_MCA_btl=^openib"], "tcp"),
                ("omni-path", [*INTEL, "UCX_TLS=tcp"], "rdma"),
                ("omni-path", [*INTEL, "FI_PROVIDER=psm2,tcp"], "rdma"),
                ("omni-path", ["--mpi", "intel-2018", "I_MPI_FABRICS=shm:ofi"], "rdma"),
                ("aws-efa", ["OMPI_MCA_pml=^cm"], "tcp"),
                ("aws-efa", [*INTEL, "FI_PROVIDER=^sockets"], "rdma"),
                ("aws-efa", ["--mpi", "mpich-4", "FI_PROVIDER=tcp"], "tcp"),
                ("ib-hdr", ["OMPI_MCA_pml=cm"], "rc")):
            self.assertEqual(self.column("transport", self.ping(*words, on=on)), [transport], words)
        self.refused(self.ping(*INTEL, "FI_PROVIDER=verbs", on="aws-efa"), "choose from efa")

    def test_a_setting_of_the_same_key_is_a_conflict(self):
        self.refused(self.ping("UCX_TLS=tcp", "--set", "mpi.transport=rdma"), "UCX_TLS", "keep one")
        self.refused(self.ping("OMPI_MCA_mpi_yield_when_idle=1", "--progress", "spin"),
                     "--progress")
        self.refused(self.ping("UCX_TLS=tcp", "UCX_TLS=rc"), "twice")
        self.assertEqual(self.column("transport", self.ping("UCX_TLS=tcp", "--set",
                                                            "mpi.transport=tcp")), ["tcp"])

    def test_a_setting_outlasts_the_layer_that_a_variable_brings(self):
        self.assertEqual(self.column("protocol", self.ping(*INTEL, "FI_PROVIDER=verbs", "--set",
                                                           "mpi.rdma.eager_limit=0")),
                         ["rendezvous-read"])

    def test_a_variable_that_changes_nothing_says_so(self):
        for words, phrase in (
                (["UCX_TSL=tcp"], 'did you mean "UCX_TLS"'),
                (["UCX_LOG_LEVEL=info"], "not modelled"),
                (["COLOUR=red"], "not modelled"),
                ([*INTEL, "I_MPI_ADJUST_IBCAST=1"], "nonblocking calls follow"),
                (["I_MPI_CBWR=2"], "does not read Intel MPI's"),
                (["MV2_USE_SRQ=0", "--mpi", "mvapich2-1.7"], "not modelled"),
                (["OMPI_MCA_btl=self,tcp"], "add OMPI_MCA_pml=ob1"),
                (["OMPI_MCA_btl_tcp_eager_limit=1k"], "runs over UCX"),
                ([*INTEL, "I_MPI_FABRICS=shm:tcp"], "FI_PROVIDER=tcp"),
                ([*INTEL, "FI_SOCKETS_IFACE=ib0"], "unless FI_PROVIDER is sockets"),
                (["--mpi", "intel-2018", "FI_PROVIDER=tcp"], "unless I_MPI_FABRICS has ofi"),
                (["--mpi", "mpich-4", "FI_PROVIDER=tcp"], "built for UCX"),
                ([*OLD, "OMPI_MCA_btl_vader_eager_limit=1k"], "called sm")):
            with self.subTest(words):
                self.warned(self.ping(*words), phrase)
                self.assertEqual(self.changed(*words), {})
        self.warned(self.ping("UCX_TLS=tcp", on="gige"), "does not run over UCX")
        self.warned(self.call("bcast", DYNAMIC, f"{TUNED}bcast_algorithm=3", "--algorithm",
                              "linear"), "no effect where --algorithm")

    def test_a_real_variable_is_not_taken_for_a_slip(self):
        warnings = self.document(*self.call("allreduce", "--mpi", "nccl-2", "NCCL_SHM_DISABLE=1",
                                            "NCCL_IB_TC=1", "NCCL_IB_DISABEL=1",
                                            "NCCL_IBDISABLE=1"))["warnings"]
        self.assertEqual(["did you mean" in each for each in warnings if "not modelled" in each],
                         [False, False, True, True])

    def test_a_bad_value_lists_the_good_ones(self):
        for words, phrase in (
                (["UCX_TLS=rc,bogus"], "dc_mlx5, tcp"),
                (["UCX_TLS=rc,^dc"], "at the start"),
                (["UCX_NET_DEVICES=mlx5_1:1"], "mlx5_0:1, ib0, eth0"),
                (["UCX_RNDV_THRESH=big"], "auto, inf"),
                (["UCX_RNDV_SCHEME=get"], "get_zcopy"),
                ([f"{TUNED}bcast_algorithm=10"], "9 scatter_allgather_ring"),
                ([*OLD, f"{TUNED}bcast_algorithm=binomial"], "by number"),
                ([*OLD, f"{TUNED}allreduce_algorithm=6"], "5 segmented_ring"),
                ([f"{TUNED}use_dynamic_rules=maybe"], "false, true"),
                (["OMPI_MCA_btl=self,tpc"], "self, vader, tcp"),
                ([*OLD, "OMPI_MCA_btl_openib_receive_queues=S,65536"], "P,128,256"),
                ([*OLD, "OMPI_MCA_btl_openib_ib_min_rnr_timer=32"], "31"),
                ([*INTEL, "I_MPI_ADJUST_GATHERV=4"], "3 k-nomial"),
                ([*INTEL, "I_MPI_ADJUST_BCAST=1:9-2"], "low to high"),
                ([*INTEL, "I_MPI_FABRICS=shm:"], "shm:ofi, ofi, shm"),
                ([*INTEL, "I_MPI_CBWR=3"], "0, 1, 2"),
                ([*INTEL, "FI_PROVIDER=ethernet"], "tcp, sockets"),
                (["--mpi", "mpich-4", "MPIR_CVAR_BCAST_INTRA_ALGORITHM=ring"], "binomial"),
                (["--mpi", "nccl-2", "NCCL_PROTO=LL64"], "LL, LL128, Simple")):
            self.refused(self.ping(*words), words[-1].split("=")[0], phrase)

    def test_a_job_that_could_not_start_is_refused(self):
        for on, words, phrase in (
                ("ib-hdr", ["UCX_TLS=sm,self"], "no path between nodes"),
                ("ib-hdr", ["UCX_TLS=self,cm"], "no transport between two ranks"),
                ("ib-hdr", ["UCX_TLS=rc,sm", "UCX_NET_DEVICES=eth0"], "tcp for an interface"),
                ("ib-hdr", [OB1, "OMPI_MCA_btl=self,vader,openib"], "allow_ib=1"),
                ("gige", ["OMPI_MCA_btl=vader,tcp"], "add self"),
                ("gige", ["OMPI_MCA_btl=self,sm,tcp"], "write vader"),
                ("gige", ["OMPI_MCA_btl=^tcp"], "add tcp"),
                ("gige", ["OMPI_MCA_btl_tcp_eager_limit=55"], "header"),
                ("gige", ["OMPI_MCA_btl_tcp_if_include=lo"], "such as eth0"),
                ("ib-ddr", ["OMPI_MCA_btl_openib_eager_limit=1m"], "no receive buffer"),
                ("gige", [*INTEL, "FI_PROVIDER=mlx"], "choose from tcp, sockets"),
                ("gige", ["--mpi", "intel-2018", "I_MPI_FABRICS=shm:dapl"], "needs RDMA"),
                ("ib-hdr", [*INTEL, "I_MPI_FABRICS=shm"], "write shm:ofi")):
            self.refused(self.ping(*words, on=on), phrase)
        self.assertEqual(self.column("transport", self.call("latency", "UCX_TLS=sm,self", "--ppn",
                                                            2, nodes=1)), ["shm"])
        self.refused(["replay", self.trace("barrier", "barrier"), "--on", "ib-hdr",
                      *env("UCX_TLS=sm")], "no path between nodes")

    def test_every_listed_variable_is_read_by_its_family(self):
        libraries = {"Open MPI": "openmpi-4.1", "UCX": "openmpi-4.1", "MPICH": "mpich-4",
                     "NCCL": "nccl-2", "Intel MPI": "intel-2019", "libfabric": "intel-2019"}
        for row in self.rows("list", "variables"):
            name = row["name"].replace("*", "bcast" if "OMPI" in row["name"] else "BCAST")
            if name.endswith("max_requests"):
                continue  # read only beside the algorithm that has a window
            done = subprocess.run([WIRELAG, "show", "ib-hdr", "--mpi",
                                   libraries[row["family"]], "--env", f"{name}=1"],
                                  capture_output=True, text=True)
            self.assertNotIn("is not modelled", done.stderr)

    def test_lists_and_help(self):
        self.assertIn("intel-2021", [row["name"] for row in self.rows("list", "libraries")])
        keys = {(row["collective"], row["name"]): row["settings"]
                for row in self.rows("list", "algorithms")}
        self.assertEqual(keys["bcast", "chain"], "segment, radix")
        self.assertIn("leaders", keys["allreduce", "node-ring"])
        bench, replay = (self.run_wirelag(name, "--help").stdout for name in ("bench", "replay"))
        self.assertEqual([("--window" in text, "--suite" in text) for text in (bench, replay)],
                         [(False, True), (True, False)])


class OpenMpi(VariablesCase):
    def test_forcing_needs_dynamic_rules(self):
        forced = f"{TUNED}allreduce_algorithm=4"
        self.warned(self.call("allreduce", forced), DYNAMIC)
        self.assertEqual(self.changed(forced), {})
        for value in ("4", "ring"):
            row = self.row(*self.call("allreduce", DYNAMIC, f"{TUNED}allreduce_algorithm={value}",
                                      "--pairs", sizes=9600))
            self.assertEqual(row["pairs"], [[rank, (rank + 1) % 6, 10, 16000] for rank in range(6)])
            self.assertIn(f"{TUNED}allreduce_algorithm", row["rule"])

    def test_every_algorithm_has_the_number_and_name_that_ompi_info_gives(self):
        listing = subprocess.check_output("ompi_info --param coll tuned -l 9 --parsable".split(),
                                          text=True)
        found = re.findall(r"coll_tuned_(\w+)_algorithm:enumerator:value:([1-9]):(\S+)", listing)
        self.assertGreater(len(found), 55)
        for name, number, word in found:
            if name != "reduce_scatter_block":
                key = f"env.{TUNED}{name}_algorithm"
                first, second = self.rows(*self.call(name, DYNAMIC, "--vary",
                                                     f"{key}={number},{word}", nodes=2))
                self.assertEqual(first["rule"], second["rule"])
                self.assertIn(TUNED, first["rule"])

    def test_segment_size_fan_out_and_radix(self):
        def from_the_root(*words):
            pairs = self.row(*self.call("bcast", *words, "--pairs", nodes=7, sizes=8))["pairs"]
            return [pair[2] for pair in pairs if pair[0] == 0]
        chain = (DYNAMIC, f"{TUNED}bcast_algorithm=2")
        self.assertEqual(from_the_root(*chain), [1] * 4)
        self.assertEqual(from_the_root(*chain, f"{TUNED}bcast_algorithm_chain_fanout=3",
                                       f"{TUNED}bcast_algorithm_segmentsize=4"), [2] * 3)
        self.assertEqual(from_the_root(DYNAMIC, f"{TUNED}bcast_algorithm=7",
                                       f"{TUNED}bcast_algorithm_knomial_radix=8"), [1] * 6)
        self.warned(self.call("bcast", DYNAMIC, f"{TUNED}bcast_algorithm=1",
                              f"{TUNED}bcast_algorithm_segmentsize=1k"), "on the algorithm")

    def test_two_proc_serves_only_two_ranks(self):
        self.refused(self.call("alltoall", DYNAMIC, f"{TUNED}alltoall_algorithm=5"), "two ranks")

    def test_nonblocking_calls_are_not_tuneds(self):
        self.assertNotIn(TUNED, self.row(*self.call("iallreduce", DYNAMIC,
                                                    f"{TUNED}allreduce_algorithm=1"))["rule"])

    def test_a_rules_file_comes_before_a_forced_algorithm(self):
        self.write("job/rules", "1\n11 # reduce\n2\n6 2\n0 5 0 0\n8192 3 0 1024\n8 2\n0 0 0 0\n"
                                "0x2000 4 0 0\n")
        self.write("job/job.sh", f"export {DYNAMIC} {TUNED}dynamic_rules_filename=$PWD/rules")
        call = self.call("reduce", "--env-file", "job/job.sh", f"{TUNED}reduce_algorithm=1",
                         "--pairs", nodes="4,7,8", sizes="8188,8192")
        rows = self.rows(*call)
        self.assertEqual([row["algorithm"] for row in rows],
                         ["binomial", "pipeline"] * 2 + ["linear", "binary"])
        self.assertEqual(rows[1]["pairs"], [[rank, rank - 1, 8, 8192] for rank in (1, 2, 3)])

    def test_the_two_releases_number_their_collectives_differently(self):
        self.write("rules", "1 14 1 1 1 0 1 0 0")
        words = (DYNAMIC, f"{TUNED}dynamic_rules_filename=rules")
        self.assertEqual(list(self.changed(*words)), ["mpi.overrides.scan"])
        self.assertEqual(list(self.changed(*words, *OLD)), ["mpi.overrides.scatter"])

    def test_a_faulty_rules_file_is_refused_with_its_line(self):
        call = self.call("bcast", DYNAMIC, f"{TUNED}dynamic_rules_filename=rules")
        self.refused(call, "dynamic_rules_filename", "rules")
        for text, phrase in (("1\n7\n1\n1\n2\n0 1 0 0\n", "rules:6: the file ends"),
                             ("1\n7\n1\n1\n1\n8 1 0 0\n", "rules:6: the first message size"),
                             ("1\n7\n1\n1\n1\n0 12 0 0\n", "9 scatter_allgather_ring"),
                             ("1\nbcast\n", 'rules:2: "bcast"'),
                             ("1 7 2 8 0 4 0", "communicator sizes fall"),
                             ("1 7 1 1 3 0 1 0 0 9 1 0 0 8 1 0 0", "message sizes fall")):
            self.write("rules", text)
            self.refused(call, phrase)
        self.refused(self.call("bcast", "--env-file", "rules"), "looks like Open MPI's rules")
        self.write("rules", "0\n7 1 1 1 0 1 0 0")
        self.warned(call, "rules:2: Open MPI reads nothing from here on")

    def test_pml_and_btl_choose_the_transports(self):
        for on, words, expected in (
                ("ib-hdr", [OB1], {"tcp", "shm"}),
                ("ib-hdr", ["OMPI_MCA_pml=^ucx", "OMPI_MCA_btl_openib_allow_ib=1"], {"rc", "shm"}),
                ("ib-ddr", ["OMPI_MCA_btl=^openib"], {"tcp", "shm"}),
                ("ib-ddr", [*OLD, "OMPI_MCA_btl=self,sm,openib"], {"rc", "shm"}),
                ("gige", ["OMPI_MCA_btl=tcp,self"], {"tcp"})):
            row = self.row(*self.call("alltoall", *words, "--ppn", 2, on=on, nodes=2))
            self.assertEqual(set(row["transport"].split("+")), expected)
        self.assertEqual(self.changed("OMPI_MCA_pml=ucx", on="gige")["mpi.tcp"], "ucx")

    def test_an_eager_limit_includes_its_header(self):
        for on, btl, job in (("gige", "tcp", ()), ("ib-ddr", "openib", ()),
                             ("gige", "vader", ("--ppn", 2))):
            call = self.call("latency", f"OMPI_MCA_btl_{btl}_eager_limit=2k", *job, on=on,
                             nodes=1 if job else 2, sizes="1992,1993")
            self.assertEqual(["eager" in name for name in self.column("protocol", call)],
                             [True, False])

    def test_the_parameters_of_the_transports(self):
        queues, timer = "btl_openib_receive_queues", "btl_openib_ib_min_rnr_timer"
        for assignment, expected in (
                (f"{queues}=P,128,256:P,2048,64:S,65536,512,128,32",
                 {"mpi.rdma.receive_queue": "512", "mpi.rdma.credit_limit": "2048"}),
                (f"{queues}=P,65536,256,192,128", {"mpi.rdma.receive_queue": "auto"}),
                (f"{timer}=25", {"mpi.rdma.retry_wait": "61440 us"}),
                (f"{timer}=12", {"mpi.rdma.retry_wait": "640 us"}),
                (f"{timer}=1", {"mpi.rdma.retry_wait": "10 us"}),
                (f"{timer}=0", {"mpi.rdma.retry_wait": "655360 us"}),
                ("mpi_leave_pinned=0", {"mpi.rdma.registration_cache": "0"}),
                ("mpi_yield_when_idle=1", {"mpi.progress": "yield"}),
                ("btl_vader_single_copy_mechanism=none", {"mpi.shm.single_copy": "none"})):
            self.assertEqual(self.changed(f"OMPI_MCA_{assignment}", on="ib-ddr"), expected)
        for choice in ("include=eth0", "exclude=lo,docker0,ib0"):
            self.assertEqual(self.changed(OB1, f"OMPI_MCA_btl_tcp_if_{choice}")["mpi.network"],
                             "management")


class Ucx(VariablesCase):
    def test_transports_between_nodes(self):
        for value, small, large in (
                ("all", "rc", "dc"), ("ib,sm", "rc", "dc"), ("rc", "rc", "rc"),
                ("rc_mlx5,ud_mlx5,cm", "rc", "ud"), ("^dc", "rc", "ud"), ("^rc", "dc", "dc"),
                ("dc_mlx5", "dc", "dc"), ("ud,tcp", "ud", "ud"), ("^ib", "tcp", "tcp")):
            self.assertEqual(self.column("transport", self.call("latency", f"UCX_TLS={value}",
                                                                nodes="2,258", sizes=8)),
                             [small, large], value)
        direct, by_verbs = self.column("time_us", self.ping("--vary", "env.UCX_TLS=rc_x,rc_v"))
        self.close(by_verbs - direct, 2 * 0.035)

    def test_without_shared_memory_a_node_uses_the_network(self):
        def inside(*words):
            return self.row(*self.call("latency", *words, "--ppn", 2, nodes=1))["transport"]
        self.assertEqual([inside(f"UCX_TLS={value}") for value in
                          ("rc,self", "tcp,self", "^sm", "rc,posix", "tcp,sysv")],
                         ["rc", "tcp", "rc", "shm", "shm"])
        self.assertEqual(inside(*INTEL, "UCX_TLS=rc"), "shm")
        self.warned(self.ping(*INTEL, "UCX_TLS=rc"), "unless I_MPI_FABRICS=ofi")
        self.assertEqual(inside(*INTEL, "UCX_TLS=rc", "I_MPI_FABRICS=ofi"), "rc")
        self.assertEqual(inside(*INTEL, "I_MPI_FABRICS=ofi"), "shm")
        self.assertEqual([self.changed(f"UCX_TLS=ib,{value}").get("mpi.shm.single_copy")
                          for value in ("posix,cma", "posix,knem", "xpmem", "mm")],
                         [None, "knem", "xpmem", "none"])

    def test_devices(self):
        def rate(devices):
            return self.row(*self.call("bandwidth", f"UCX_NET_DEVICES={devices}", "--set",
                                       "node.nic.count=2", nodes=2, sizes="4MiB"))["bandwidth_MBps"]
        self.close(rate("mlx5_0:1,mlx5_1:1") / rate("mlx5_1:1,eth0"), 2, 0.05)
        self.close(rate("eth0"), 125, 0.1)
        self.assertEqual(self.changed("UCX_NET_DEVICES=ib0")["mpi.transport"], "tcp")

    def test_a_threshold_is_the_first_size_of_the_next_protocol(self):
        for words, protocols in (
                (["UCX_RNDV_THRESH=1k"], ["eager-copy", "rendezvous-read"]),
                (["UCX_RNDV_THRESH=intra:inf,inter:1K", "UCX_RNDV_SCHEME=put_zcopy"],
                 ["eager-copy", "rendezvous-write"]),
                (["UCX_ZCOPY_THRESH=1kb"], ["eager-copy", "eager-zero-copy"])):
            self.assertEqual(self.column("protocol", self.ping(*words, sizes="1023,1024")),
                             protocols)
        self.assertEqual(self.changed("UCX_RNDV_THRESH=64k", "UCX_MAX_RNDV_RAILS=4"),
                         {"mpi.rdma.eager_limit": "65535", "mpi.shm.eager_limit": "65535",
                          "mpi.rdma.rails": "4"})


class Names(VariablesCase):
    def test_other_spellings_of_algorithms(self):
        for name, theirs, ours in (("allreduce", "Recursive_Doubling", "recursive-doubling"),
                                   ("allgather", "neighbor", "neighbour-exchange"),
                                   ("bcast", "knomial radix=3", "k-nomial radix=3"),
                                   ("bcast", "rabenseifner", "scatter-doubling"),
                                   ("allreduce", "binomial", "k-nomial radix=2")):
            for option in (["--algorithm", theirs], ["--set", f"mpi.overrides.{name}={theirs}"]):
                (ran,) = self.column("algorithm", self.call(name, nodes=8) + option)
                self.assertEqual(ran.split()[0], ours.split()[0])

    def test_a_nonblocking_call_escapes_coll_tuned_with_a_warning(self):
        forced = (DYNAMIC, f"{TUNED}allreduce_algorithm=4")
        self.warned(self.call("iallreduce", *forced), "only for blocking calls")
        self.assertEqual(self.document(*self.call("allreduce", *forced))["warnings"], [])

    def test_six_bytes_are_too_few_for_a_ring_of_six(self):
        forced = (DYNAMIC, f"{TUNED}allreduce_algorithm=4")
        self.assertEqual(self.column("algorithm", self.call("allreduce", *forced, sizes="6,21")),
                         ["recursive-doubling", "ring"])


class Intel(VariablesCase):
    def test_the_first_range_that_fits_wins(self):
        names = {1: "bruck", 2: "linear", 3: "pairwise"}
        draw = random.Random(4)
        for _ in range(12):
            entries = [(draw.randrange(4), sorted(draw.choices(range(8, 14), k=2)),
                        sorted(draw.choices(range(2, 6), k=2))) for _ in range(4)]
            value = ";".join("%d:%d-%d@%d-%d" % (number, *sizes, *ranks)
                             for number, sizes, ranks in entries) + ";3"
            for row in self.rows(*self.call("alltoall", *INTEL, f"I_MPI_ADJUST_ALLTOALL={value}",
                                            nodes="2,3,4,5", sizes="7,8,9,10,11,12,13,14")):
                number = next((number for number, sizes, ranks in entries
                               if sizes[0] <= row["bytes"] <= sizes[1]
                               and ranks[0] <= row["ranks"] <= ranks[1]), 3)
                self.assertEqual(row["algorithm"] if "I_MPI" in row["rule"] else None,
                                 names.get(number), value)

    def test_every_number_runs_and_the_unpublished_are_marked(self):
        counts = {"allgather": 5, "allgatherv": 4, "allreduce": 12, "alltoall": 4, "alltoallv": 2,
                  "barrier": 9, "bcast": 14, "exscan": 2, "gather": 4, "gatherv": 3, "reduce": 11,
                  "reduce_scatter": 5, "scan": 2, "scatter": 3, "scatterv": 2}
        rows = {}
        for name, count in counts.items():
            numbers = ",".join(map(str, range(1, count + 1)))
            sweep = f"env.I_MPI_ADJUST_{name.upper()}={numbers}"
            rows[name] = self.rows(*self.call(name, *INTEL, "--ppn", 2, "--vary", sweep, nodes=4))
            self.assertTrue(all("I_MPI_ADJUST" in row["rule"] for row in rows[name]))
        self.assertEqual([row["algorithm"] for row in rows["gatherv"]],
                         ["linear-sync", "node-linear", "k-nomial"])
        marks = [each["stand_in"] for row in rows["alltoall"] for each in row["choices"]
                 if each["subject"] == "alltoall"]
        self.assertEqual(marks[:3], [None] * 3)
        self.assertIn("Plum's", marks[3])

    def test_too_few_elements_to_divide_go_to_the_default(self):
        call = self.call("allreduce", *INTEL, "I_MPI_ADJUST_ALLREDUCE=2", nodes=8, sizes="28,32")
        self.assertEqual(self.column("algorithm", call), ["recursive-doubling", "rabenseifner"])

    def test_reproducible_sums(self):
        call = self.call("allreduce", *INTEL, "--ppn", 4, "--vary", "env.I_MPI_CBWR=0,1,2", sizes=8)
        self.assertEqual(self.column("algorithm", call),
                         ["node-recursive-doubling", "recursive-doubling", "k-nomial"])

    def test_fabrics_and_providers(self):
        old = ("--mpi", "intel-2018")
        for words, expected in (
                ([*old, "I_MPI_FABRICS=shm:dapl"], {}),
                ([*old, "I_MPI_FABRICS=shm:tcp"], {"mpi.transport": "tcp"}),
                ([*old, "I_MPI_FABRICS=tcp"],
                 {"mpi.transport": "tcp", "mpi.inside_node": "network"}),
                ([*INTEL, "FI_PROVIDER=mlx"], {}),
                ([*INTEL, "FI_PROVIDER=^mlx"], {"mpi.rdma": "rxm"}),
                ([*INTEL, "I_MPI_OFI_PROVIDER=verbs;ofi_rxm", "I_MPI_FABRICS=ofi"],
                 {"mpi.rdma": "rxm", "mpi.inside_node": "network"}),
                ([*INTEL, "FI_PROVIDER=sockets", "FI_SOCKETS_IFACE=ib1",
                  "--set", "node.nic.count=2"],
                 {"mpi.transport": "tcp", "mpi.tcp": "ofi-sockets", "mpi.ports": "1"})):
            self.assertEqual(self.changed(*words), expected)
        self.warned(self.ping(*INTEL, "FI_PROVIDER=verbs", "UCX_TLS=rc"), "does not run over UCX")


class MpichAndNccl(VariablesCase):
    def test_mpich_forces_the_stage_among_leaders_unless_the_device_is_passed_by(self):
        call = self.call("allreduce", "--mpi", "mpich-4", "--ppn", 2, "--vary",
                         "env.MPIR_CVAR_DEVICE_COLLECTIVES=percoll,none",
                         "MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM=ring")
        self.assertEqual(self.column("algorithm", call), ["node-ring", "ring"])
        both = ("--mpi", "mpich-4", "MPICH_ALLTOALL_INTRA_ALGORITHM=brucks",
                "MPIR_CVAR_IALLTOALL_INTRA_ALGORITHM=sched_pairwise")
        self.assertEqual([self.row(*self.call(name, *both))["algorithm"]
                          for name in ("alltoall", "ialltoall")], ["bruck", "pairwise"])

    def test_each_name_that_mpich_offers_runs_or_is_reported(self):
        names = ("barrier bcast reduce allreduce gather gatherv scatter scatterv allgather "
                 "allgatherv alltoall alltoallv reduce_scatter scan exscan").split()
        for name in names + [f"i{name}" for name in names]:
            variable = f"MPIR_CVAR_{name.upper()}_INTRA_ALGORITHM"
            call = self.call(name, "--mpi", "mpich-4", "--ppn", 2, nodes=4)
            offered = self.run_wirelag(*call, "--env", f"{variable}=?", status=2).stderr
            key = f"env.{variable}"
            answer = self.document(*call, "--vary", f"{key}={offered.split('choose from')[1]}")
            for row in answer["rows"]:
                self.assertTrue(variable in row["rule"] or row[key].endswith(("auto", "linear"))
                                or f"names {row[key]}," in str(answer["warnings"]), row[key])

    def test_nccl_picks_among_what_is_left(self):
        def chosen(name, *words):
            rows = self.rows(*self.call(name, "--mpi", "nccl-2", *words, nodes=8, sizes="8,16MiB"))
            return {(each["name"], "protocol=ll" in (each["detail"] or ""))
                    for row in rows for each in row["choices"] if each["subject"] == name}
        self.assertEqual(chosen("allreduce", "NCCL_ALGO=Ring", "NCCL_PROTO=^LL,LL128"),
                         {("nccl-ring", False)})
        scoped = ("NCCL_ALGO=ring;allreduce:tree", "NCCL_PROTO=LL")
        self.assertEqual(chosen("allreduce", *scoped), {("nccl-tree", True)})
        self.assertEqual(chosen("bcast", *scoped), {("nccl-ring", True)})
        self.refused(self.call("bcast", "--mpi", "nccl-2", "NCCL_ALGO=Tree"), ";broadcast:ring")
        self.warned(self.call("allreduce", "--mpi", "nccl-2", "NCCL_ALGO=NVLS"), "a ring runs")
        for allowed in ("NCCL_ALGO=NVLS", "NCCL_ALGO=NVLS,NVLSTree"):
            self.refused(self.call("allreduce", "--mpi", "nccl-2", allowed, "NCCL_PROTO=LL"),
                         "no protocol")

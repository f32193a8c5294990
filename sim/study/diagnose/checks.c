/* The commands that confirm each fault on the real machine. */
#include <string.h>

#include "study/diagnose/causes.h"

/* The first row of a fault whose family the library reads, or that has none. */
static const struct {
    const char *fault, *family;
    WlCheck check;
} CHECKS[] = {
    {"tcp-fallback",
     "nccl",
     {"NCCL_DEBUG=INFO mpirun -n 2 --map-by node -x NCCL_DEBUG all_reduce_perf | grep 'Using "
      "network'",
      "Socket in place of IB or a plugin"}},
    {"tcp-fallback",
     "openmpi",
     {"mpirun -n 2 --map-by node --mca pml_base_verbose 10 --mca btl_base_verbose 30 -x "
      "UCX_LOG_LEVEL=info osu_latency",
      "tcp as the btl or among UCX's lanes"}},
    {"tcp-fallback",
     "intel",
     {"I_MPI_DEBUG=5 mpirun -n 2 -ppn 1 IMB-MPI1 PingPong",
      "tcp or sockets as the provider or fabric"}},
    {"tcp-fallback",
     NULL,
     {"FI_LOG_LEVEL=info UCX_LOG_LEVEL=info mpirun -n 2 -ppn 1 osu_latency",
      "tcp or sockets as the provider or transport"}},
    {"no-shared-memory",
     "openmpi",
     {"mpirun -n 2 --mca btl_base_verbose 30 -x UCX_LOG_LEVEL=info osu_latency; df -h /dev/shm",
      "neither vader, sm, posix nor sysv is used, or /dev/shm is full or missing"}},
    {"no-shared-memory",
     NULL,
     {"env | grep -E 'I_MPI_FABRICS|I_MPI_SHM|NOLOCAL|NO_LOCAL|USE_SHARED_MEM|UCX_TLS'; df -h "
      "/dev/shm",
      "a variable that leaves out shm, or /dev/shm is full or missing"}},
    {"narrow-slot",
     NULL,
     {"sudo lspci -vv | grep -E 'Infiniband|Ethernet|Fabric|3D controller|LnkCap:|LnkSta:'",
      "a device's LnkSta has a lower speed or width than its LnkCap, or says downgraded"}},
    {"slow-link",
     NULL,
     {"ibstat | grep Rate; iblinkinfo; grep . /sys/class/net/*/speed",
      "a port's rate or width is below the cable's, or the route is longer than the model's"}},
    {"far-socket",
     NULL,
     {"grep . /sys/class/{infiniband,net}/*/device/local_cpulist; mpirun -n 2 grep "
      "Cpus_allowed_list /proc/self/status",
      "the ranks' cores are not among the adapter's, or not on one socket"}},
    {"poor-algorithm",
     "nccl",
     {"NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=ENV,TUNING all_reduce_perf -b 8 -e 1G -f 2 -g 2",
      "that algorithm or protocol, or NCCL_ALGO or NCCL_PROTO set by the environment"}},
    {"poor-algorithm",
     "openmpi",
     {"ompi_info --param coll tuned --level 9 | grep -E 'algorithm\"|dynamic_rules'; env | grep "
      "OMPI_MCA_coll",
      "a forced algorithm or a file of rules; `wirelag tune` finds better ones"}},
    {"poor-algorithm",
     NULL,
     {"env | grep -E 'I_MPI_ADJUST|I_MPI_TUNING|MPIR_CVAR.*(ALGORITHM|JSON)|MV2_.*TUNING'",
      "a forced algorithm or a file of rules; `wirelag tune` finds better ones"}},
    {"host-staging",
     "nccl",
     {"lsmod | grep -E 'nvidia_peermem|nv_peer_mem'; NCCL_DEBUG=INFO mpirun -n 2 --map-by node -x "
      "NCCL_DEBUG all_reduce_perf | grep via",
      "channels via NET without GDRDMA, or via SHM in place of P2P"}},
    {"host-staging",
     NULL,
     {"lsmod | grep -E 'nvidia_peermem|nv_peer_mem|gdrdrv'; ucx_info -d | grep -E 'cuda|rocm|gdr'",
      "no module for peer memory, or a library without the device's transports"}},
    {"shared-core",
     NULL,
     {"ps -eLo psr,pcpu,pid,comm --sort=psr | awk '$2 > 20'",
      "while the benchmark runs, two busy threads have the same core in the first column"}},
    {"congestion",
     NULL,
     {"perfquery | grep XmitWait; sleep 10; perfquery | grep XmitWait",
      "the count rises (on Ethernet, the pause frames in `ethtool -S`), and a run at a quiet time "
      "is faster"}},
};

WlCheck wl_fault_check(const WlFault *fault, const WlPatient *patient)
{
    gsize i = 0;
    while (strcmp(CHECKS[i].fault, fault->name) != 0 ||
           (CHECKS[i].family && !wl_patient_reads(patient, CHECKS[i].family)))
        i++;
    return CHECKS[i].check;
}

"""One invented machine, as each tool would describe it.

A node has two sockets of four cores. Each socket has a PCIe switch with two A100s, joined by
NVLink, and one HDR adapter. The second adapter's slot has trained to eight lanes.
"""

GPUS = ["0000:13:00.0", "0000:14:00.0", "0000:93:00.0", "0000:94:00.0"]
NICS = ["0000:15:00.0", "0000:95:00.0"]


def hwloc(version):
    rdma = 48 if version == 3 else 3

    def bridge(address, inside, speed=31.507692):
        return (f'<object type="Bridge" bridge_type="1-1" pci_busid="{address}" '
                f'pci_type="0604 [1000:c010]" pci_link_speed="{speed}">\n{inside}</object>\n')

    def package(number):
        cores = '<object type="Core"><object type="PU"/><object type="PU"/></object>\n' * 4
        bus = GPUS[2 * number][5]
        devices = [f'<object type="PCIDev" gp_index="{gpu + 10}" pci_busid="{GPUS[gpu]}" '
                   'pci_type="0302 [10de:20b2]" pci_link_speed="31.507692"/>\n'
                   for gpu in (2 * number, 2 * number + 1)]
        devices.append(f'<object type="PCIDev" pci_busid="{NICS[number]}" '
                       f'pci_type="0207 [15b3:101b]" pci_link_speed="{31.507692 / (number + 1)}">'
                       f'<object type="OSDev" name="mlx5_{number}" osdev_type="{rdma}"/>'
                       "</object>\n")
        ports = "".join(bridge(f"0000:{bus}2:0{i}.0", each) for i, each in enumerate(devices))
        tree = ('<object type="Bridge" bridge_type="0-1">\n'
                + bridge(f"0000:{bus}0:01.0", bridge(f"0000:{bus}1:00.0", ports)) + "</object>\n")
        if version == 1:
            return (f'<object type="NUMANode">\n<object type="Socket">\n{cores}</object>\n'
                    f"{tree}</object>\n")
        return f'<object type="Package">\n<object type="NUMANode"/>\n{cores}{tree}</object>\n'

    links = ('<distances2hetero nbobjs="4" name="NVLinkBandwidth">\n'
             "<indexes>PCIDev:10 PCIDev:11 </indexes><indexes>PCIDev:12 PCIDev:13</indexes>\n"
             "<u64values>1000000 300000 0 0 300000 1000000 0 0 </u64values>\n"
             "<u64values>0 0 1000000 300000 0 0 300000 1000000</u64values></distances2hetero>\n")
    return ('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
            + ("<topology>\n" if version == 1 else f'<topology version="{version}.0">\n')
            + f'<object type="Machine">\n{package(0)}{package(1)}</object>\n'
            + (links if version > 1 else "") + "</topology>\n")


def nccl():
    def pci(address, kind, inside, width=16):
        return (f'<pci busid="{address}" {kind} link_speed="16.0 GT/s PCIe" link_width="{width}">\n'
                f"{inside}</pci>\n")

    def cpu(number):
        gpus = "".join(pci(GPUS[gpu], 'class="0x030200"',
                           f'<gpu sm="80"><nvlink target="{GPUS[gpu ^ 1]}" count="12" '
                           'tclass="0x030200"/></gpu>\n') for gpu in (2 * number, 2 * number + 1))
        nic = pci(NICS[number], 'class="0x020700"',
                  f'<nic><net name="mlx5_{number}" speed="200000" gdr="1"/></nic>\n', 16 >> number)
        return (f'<cpu numaid="{number}" affinity="{0x0f0f << 4 * number:08x}" arch="x86_64">\n'
                + pci(f"ffff:ff:0{number}.0", 'class="0x060400"', gpus + nic) + "</cpu>\n")

    return f'<!-- a dump -->\n<system version="1">\n{cpu(0)}{cpu(1)}</system>\n'


NVIDIA_SMI = """\t\x1b[4mGPU0\tGPU1\tGPU2\tGPU3\tNIC0\tNIC1\tCPU Affinity\tNUMA Affinity\x1b[0m
GPU0\t X \tNV12\tSYS\tSYS\tPIX\tSYS\t0-3,8-11\t0
GPU1\tNV12\t X \tSYS\tSYS\tPIX\tSYS\t0-3,8-11\t0
GPU2\tSYS\tSYS\t X \tNV12\tSYS\tPIX\t4-7,12-15\t1
GPU3\tSYS\tSYS\tNV12\t X \tSYS\tPIX\t4-7,12-15\t1
NIC0\tPIX\tPIX\tSYS\tSYS\t X \tSYS
NIC1\tSYS\tSYS\tPIX\tPIX\tSYS\t X

NIC Legend:

  NIC0: mlx5_0
  NIC1: mlx5_1
"""


def lspci():
    def entry(address, title, node, kind, below=None, width=16):
        bus = f"\tBus: primary={address[5:7]}, secondary={below}, subordinate=ff\n" if below else ""
        mark = "ok" if width == 16 else "downgraded"
        return (f"{address[5:]} {title}\n\tNUMA node: {node}\n{bus}"
                f"\tCapabilities: [60] Express (v2) {kind}, MSI 00\n"
                "\t\tLnkCap:\tPort #0, Speed 16GT/s, Width x16, ASPM not supported\n"
                f"\t\tLnkSta:\tSpeed 16GT/s (ok), Width x{width} ({mark})\n"
                "\t\tLnkSta2: Current De-emphasis Level: -6dB\n\n")

    text = "00:02.0 VGA compatible controller: ASPEED Technology, Inc. Graphics Family\n\n"
    bridge = "PCI bridge: Broadcom / LSI Device c010 (rev b0) (prog-if 00 [Normal decode])"
    for node, bus in enumerate("19"):
        text += entry(f"0000:{bus}0:01.0", bridge, node, "Root Port (Slot+)", f"{bus}1")
        text += entry(f"0000:{bus}1:00.0", bridge, node, "Upstream Port", f"{bus}2")
        for port in range(3):
            text += entry(f"0000:{bus}2:0{port}.0", bridge, node, "Downstream Port (Slot+)",
                          f"{bus}{port + 3}")
        for gpu in GPUS[2 * node:2 * node + 2]:
            text += entry(gpu, "3D controller: NVIDIA Corporation Device 20b2 (rev a1)", node,
                          "Endpoint")
        text += entry(NICS[node], "Infiniband controller: Mellanox Technologies MT28908 Family "
                      "[ConnectX-6]", node, "Endpoint", width=16 >> node)
    return text


def ibstat(*ports, product=4123):
    """Each port is a state, a rate and a link layer, on an adapter of its own."""
    return "".join(f"CA 'mlx5_{number}'\n\tCA type: MT{product}\n\tNumber of ports: 1\n"
                   f"\tSystem image GUID: 0x0c42a1030000000{number + 1}\n\tPort 1:\n"
                   f"\t\tState: {state}\n\t\tPhysical state: LinkUp\n\t\tRate: {rate}\n"
                   f"\t\tLink layer: {layer}\n"
                   for number, (state, rate, layer) in enumerate(ports))


HDR = ("Active", 200, "InfiniBand")


def ibv_devinfo(width, speed):
    return ("hca_id:\tmlx4_0\n\tvendor_id:\t\t\t0x02c9\n\tvendor_part_id:\t\t\t4099\n"
            "\t\tport:\t1\n\t\t\tstate:\t\t\tPORT_ACTIVE (4)\n\t\t\tactive_mtu:\t\t2048 (4)\n"
            f"\t\t\tlink_layer:\t\tInfiniBand\n\t\t\tactive_width:\t\t{width}\n"
            f"\t\t\tactive_speed:\t\t{speed}\n"
            "\t\tport:\t2\n\t\t\tstate:\t\t\tPORT_DOWN (1)\n\t\t\tactive_width:\t\t4X (2)\n"
            "\t\t\tactive_speed:\t\t2.5 Gbps (1)\n")


def cables(hosts, slow=None):
    """Two rails: each host has an adapter on each of two leaves, and a spine joins the leaves.

    A chip is whether it is a switch, a number and a description; a cable has two ends, each a chip
    and a port, and a speed."""
    leaves = [(True, 1 + rail, f"leaf {rail}") for rail in range(2)]
    found = [((leaf, hosts + 1), ((True, 3, "spine"), 1 + rail), "4xHDR")
             for rail, leaf in enumerate(leaves)]
    for host in reversed(range(hosts)):
        for rail, leaf in enumerate(leaves):
            adapter = (False, 16 + 2 * host + rail, f"node{host + 1} mlx5_{rail}")
            found.append(((adapter, 1), (leaf, host + 1), "1xHDR" if host == slow else "4xHDR"))
    return found


def both_ways(found):
    return found + [(far, near, speed) for near, far, speed in found]


def ibnetdiscover(found):
    def name(chip):
        return f'"{"S" if chip[0] else "H"}-{chip[1]:016x}"'

    records = {}
    for (chip, port), (peer, peer_port), speed in both_ways(found):
        records.setdefault(chip, []).append(
            f'[{port}]\t{name(peer)}[{peer_port}]\t\t# "{peer[2]}" lid {peer[1]} {speed}\n')
    return "".join(f'vendid=0x2c9\ndevid=0x101b\n{"Switch" if chip[0] else "Ca"}\t{len(ports)} '
                   f'{name(chip)}\t\t# "{chip[2]}"\n{"".join(ports)}\n'
                   for chip, ports in records.items())


def ibnetdiscover_ports(found):
    def end(chip, port):
        return f'{"SW" if chip[0] else "CA"} {chip[1]:5} {port:2} 0x{chip[1]:016x}'

    return "".join(f"{end(*near)} {speed[:2]} {speed[2:]} - {end(*far)} "
                   f"( '{near[0][2]}' - '{far[0][2]}' )\n" for near, far, speed in both_ways(found))


SLURM = """# Two racks
SwitchName=rack1 Nodes=n[01-04]
switchname=rack2 nodes=n[05-06,09],login
SwitchName=core Switches=rack[1-2]
"""


def platform(inside, routing="Full"):
    return ("<?xml version='1.0'?>\n"
            '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            f'<platform version="4.1">\n<zone id="world" routing="{routing}">\n{inside}\n</zone>\n'
            "</platform>\n")


def cluster(hosts, more="", name="c"):
    return (f'<cluster id="{name}" prefix="{name}" suffix="" radical="0-{hosts - 1}" speed="1Gf" '
            f'bw="100MBps" lat="10us" {more}/>\n')

// The case that packets.py also gives to wirelag: leaves of hosts under one spine, with drop-tail
// queues, where each host sends to its twin on the next leaf by TCP.
//
// Usage: ns3_leaves LEAVES HOSTS_A_LEAF BYTES QUEUE_PACKETS
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

using namespace ns3;

struct Totals {
    uint64_t hops = 0;
    uint64_t received = 0;
    Time last;
};

static void CountHop(Totals *totals, Ptr<const Packet>)
{
    totals->hops++;
}

static void CountArrival(Totals *totals, Ptr<const Packet> packet, const Address &)
{
    totals->received += packet->GetSize();
    totals->last = Simulator::Now();
}

static void SetUpTcp()
{
    Config::SetDefault("ns3::TcpL4Protocol::SocketType", StringValue("ns3::TcpLinuxReno"));
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1448));
    Config::SetDefault("ns3::TcpSocket::InitialCwnd", UintegerValue(10));
    Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(1 << 18));
    Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue(1 << 18));
    Config::SetDefault("ns3::TcpSocket::DelAckTimeout", TimeValue(MilliSeconds(1)));
    Config::SetDefault("ns3::TcpSocketBase::MinRto", TimeValue(MilliSeconds(200)));
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    const uint32_t leaves = std::atoi(argv[1]);
    const uint32_t each = std::atoi(argv[2]);
    SetUpTcp();
    NodeContainer hosts(leaves * each);
    NodeContainer switches(leaves + 1);
    InternetStackHelper().InstallAll();

    PointToPointHelper cable;
    cable.SetDeviceAttribute("DataRate", StringValue("10Gbps"));
    cable.SetChannelAttribute("Delay", StringValue("5us"));
    cable.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue(std::string(argv[4]) + "p"));
    Ipv4AddressHelper addresses("10.0.0.0", "255.255.255.0");
    auto join = [&](Ptr<Node> lower, Ptr<Node> upper) {
        NetDeviceContainer ends = cable.Install(lower, upper);
        Ipv4Address address = addresses.Assign(ends).GetAddress(0);
        addresses.NewNetwork();
        TrafficControlHelper().Uninstall(ends);
        return address;
    };
    std::vector<Ipv4Address> names;
    for (uint32_t host = 0; host < hosts.GetN(); host++)
        names.push_back(join(hosts.Get(host), switches.Get(host / each)));
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        join(switches.Get(leaf), switches.Get(leaves));
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();

    const uint16_t port = 5000;
    PacketSinkHelper("ns3::TcpSocketFactory", InetSocketAddress(Ipv4Address::GetAny(), port))
        .Install(hosts);
    for (uint32_t host = 0; host < hosts.GetN(); host++) {
        BulkSendHelper sender("ns3::TcpSocketFactory",
                              InetSocketAddress(names[(host + each) % hosts.GetN()], port));
        sender.SetAttribute("MaxBytes", UintegerValue(std::atoll(argv[3])));
        sender.SetAttribute("SendSize", UintegerValue(1 << 16));
        sender.Install(hosts.Get(host));
    }

    Totals totals;
    Config::ConnectWithoutContext("/NodeList/*/DeviceList/*/$ns3::PointToPointNetDevice/PhyTxBegin",
                                  MakeBoundCallback(CountHop, &totals));
    Config::ConnectWithoutContext("/NodeList/*/ApplicationList/*/$ns3::PacketSink/Rx",
                                  MakeBoundCallback(CountArrival, &totals));
    Simulator::Run();
    Simulator::Destroy();
    std::cout << "hops " << totals.hops << "\nreceived " << totals.received << "\nend_us "
              << totals.last.GetMicroSeconds() << "\n";
    return 0;
}

#include "suites.h"

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_base_tests();
    add_engine_tests();
    add_system_tests();
    add_topology_tests();
    add_node_graph_tests();
    add_solver_tests();
    add_packet_tests();
    add_packet_law_tests();
    add_load_tests();
    add_matching_tests();
    add_collective_tests();
    add_stored_op_tests();
    add_agenda_tests();
    add_otf2_tests();
    add_axis_tests();
    add_fuzz_tests();
    return g_test_run();
}

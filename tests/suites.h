/* Each file of unit tests adds its own. Random cases are seeded, so a failure repeats. */
#pragma once
#include <glib.h>

void add_base_tests(void);
void add_engine_tests(void);
void add_system_tests(void);
void add_topology_tests(void);
void add_node_graph_tests(void);
void add_solver_tests(void);
void add_packet_tests(void);
void add_packet_law_tests(void);
void add_load_tests(void);
void add_matching_tests(void);
void add_collective_tests(void);
void add_stored_op_tests(void);
void add_agenda_tests(void);
void add_otf2_tests(void);
void add_axis_tests(void);
void add_fuzz_tests(void);

/* A draw from low to high, both included. */
static inline guint32 draw(GRand *random, guint32 low, guint32 high)
{
    return (guint32)g_rand_int_range(random, (gint32)low, (gint32)high + 1);
}

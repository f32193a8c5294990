/* Writes small archives with the OTF2 library, for records that no published trace has. */
#include <glib/gstdio.h>
#include <otf2/otf2.h>
#include <string.h>

#include "suites.h"
#include "workload/tape.h"
#include "workload/trace.h"

enum { RANKS = 3, WORLD = 0, REVERSED = 1 };
enum { INIT, FINALIZE, IRECV, WAIT, SENDRECV, SSEND, COLLECTIVE, IALLGATHER, COMM_RANK, REGIONS };
static const char *const NAMES[REGIONS] = {"MPI_Init",      "MPI_Finalize",   "MPI_Irecv",
                                           "MPI_Wait",      "MPI_Sendrecv",   "MPI_Ssend",
                                           "MPI_Allreduce", "MPI_Iallgather", "MPI_Comm_rank"};

/* Writes one rank's events, at times from 1,000 to 9,000 ns. */
typedef void (*Script)(OTF2_EvtWriter *events, guint32 rank);

static OTF2_FlushType always_flush(G_GNUC_UNUSED void *data, G_GNUC_UNUSED OTF2_FileType type,
                                   G_GNUC_UNUSED OTF2_LocationRef location,
                                   G_GNUC_UNUSED void *caller, G_GNUC_UNUSED bool last)
{
    return OTF2_FLUSH;
}

static void write_definitions(OTF2_Archive *archive)
{
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(out, 1000000000, 0, 10000, OTF2_UNDEFINED_TIMESTAMP);
    for (guint32 i = 0; i < REGIONS; i++) {
        OTF2_GlobalDefWriter_WriteString(out, i, NAMES[i]);
        OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_MPI, 0, i, 0, 0);
    }
    for (guint32 rank = 0; rank < RANKS; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                OTF2_UNDEFINED_SYSTEM_TREE_NODE,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 4, rank);
    }
    static const uint64_t members[][RANKS] = {[WORLD] = {0, 1, 2}, [REVERSED] = {2, 1, 0}};
    OTF2_GlobalDefWriter_WriteGroup(out, 2, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0,
                                    RANKS, members[WORLD]);
    for (guint32 id = WORLD; id <= REVERSED; id++) {
        OTF2_GlobalDefWriter_WriteGroup(out, id, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                        0, RANKS, members[id]);
        OTF2_GlobalDefWriter_WriteComm(out, id, 0, id, OTF2_UNDEFINED_COMM, 0);
    }
}

static void empty_call(OTF2_EvtWriter *events, guint32 region, guint64 start, guint64 end)
{
    OTF2_EvtWriter_Enter(events, NULL, start, region);
    OTF2_EvtWriter_Leave(events, NULL, end, region);
}

static void remove_tree(const char *path)
{
    g_autoptr(GPtrArray) entries = wl_trace_list_folder(path);
    for (guint i = 0; i < entries->len; i++)
        remove_tree(entries->pdata[i]);
    g_assert_cmpint(g_remove(path), ==, 0);
}

static WlWorkload *write_and_read(const char *creator, Script script, GError **error)
{
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    g_autofree char *folder = g_dir_make_tmp("wirelag-test-XXXXXX", NULL);
    OTF2_Archive *archive = OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, 1 << 18,
                                              1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, creator);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (guint32 rank = 0; rank < RANKS; rank++) {
        OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(archive, rank);
        empty_call(events, INIT, 100, 1000);
        script(events, rank);
        empty_call(events, FINALIZE, 9000, 9500);
        OTF2_Archive_CloseEvtWriter(archive, events);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    }
    write_definitions(archive);
    OTF2_Archive_Close(archive);
    WlWorkload *workload = wl_trace_read(folder, error);
    remove_tree(folder);
    return workload;
}

/* A rank's ops but for its computes, whose sum goes to *compute. */
static GArray *ops_of(const WlWorkload *workload, guint32 rank, WlTime *compute)
{
    GArray *ops = g_array_new(FALSE, FALSE, sizeof(WlOp));
    g_autoptr(WlStream) stream = wl_tape_open(workload);
    *compute = 0;
    for (WlOp op; stream->next(stream, rank, &op);) {
        if (op.kind == WL_OP_COMPUTE)
            *compute += op.amount;
        else
            g_array_append_val(ops, op);
    }
    return ops;
}

static void point_to_point(OTF2_EvtWriter *events, G_GNUC_UNUSED guint32 rank)
{
    empty_call(events, COMM_RANK, 1100, 1200);
    OTF2_EvtWriter_Enter(events, NULL, 2000, IRECV);
    OTF2_EvtWriter_MpiIrecvRequest(events, NULL, 2010, 77);
    OTF2_EvtWriter_Leave(events, NULL, 2100, IRECV);
    OTF2_EvtWriter_Enter(events, NULL, 3000, SSEND);
    OTF2_EvtWriter_MpiSend(events, NULL, 3010, 0, REVERSED, 5, 64);
    OTF2_EvtWriter_Leave(events, NULL, 3200, SSEND);
    OTF2_EvtWriter_Enter(events, NULL, 4000, WAIT);
    OTF2_EvtWriter_MpiIrecv(events, NULL, 4390, 2, REVERSED, 6, 128, 77);
    OTF2_EvtWriter_Leave(events, NULL, 4400, WAIT);
    OTF2_EvtWriter_Enter(events, NULL, 5000, SENDRECV);
    OTF2_EvtWriter_MpiSend(events, NULL, 5010, 1, WORLD, 0, 8);
    OTF2_EvtWriter_MpiRecv(events, NULL, 5700, 1, WORLD, 0, 8);
    OTF2_EvtWriter_Leave(events, NULL, 5800, SENDRECV);
    empty_call(events, IALLGATHER, 6000, 7600);
}

static void messages_keep_their_meaning(void)
{
    g_autoptr(WlWorkload) workload = write_and_read("Score-P 9", point_to_point, NULL);
    WlTime compute = 0;
    g_autoptr(GArray) list = ops_of(workload, 1, &compute);
    const WlOp *ops = (const WlOp *)(void *)list->data;
    g_assert_cmpuint(list->len, ==, 6);
    g_assert_true(ops[0].kind == WL_OP_RECEIVE && ops[0].request && ops[0].peer == 0 &&
                  ops[0].tag == 6 && ops[0].amount == 128);
    g_assert_true(ops[1].kind == WL_OP_SEND && !ops[1].request && ops[1].peer == 2 &&
                  ops[1].flags == WL_OP_SYNCHRONOUS);
    g_assert_true(ops[2].kind == WL_OP_WAIT && ops[2].request == ops[0].request);
    g_assert_true(ops[3].kind == WL_OP_SEND && ops[3].request &&
                  ops[3].communicator != ops[1].communicator);
    g_assert_true(ops[4].kind == WL_OP_RECEIVE && ops[5].kind == WL_OP_WAIT &&
                  ops[5].request == ops[3].request);
    g_assert_cmpint(compute, ==, (8000 - 100 - 200 - 400 - 800 - 1600) * WL_NANOSECOND);
    g_assert_cmpint(workload->counts.recorded_time, ==, 8000 * WL_NANOSECOND);
    g_assert_cmpuint(workload->counts.skipped, ==, RANKS);
}

/* Byte counts as Score-P gives them, for blocks of 40 bytes, or of 8 (rank + 1) in the v forms. */
static void collectives(OTF2_EvtWriter *events, guint32 rank)
{
    guint64 own = 8 * (rank + 1);
    const struct {
        OTF2_CollectiveOp operation;
        guint64 sent, received;
    } calls[] = {
        {OTF2_COLLECTIVE_OP_BCAST, rank == 0 ? 120 : 0, 40},
        {OTF2_COLLECTIVE_OP_GATHER, rank == 0 ? 0 : 40, rank == 0 ? 80 : 0}, /* in place */
        {OTF2_COLLECTIVE_OP_ALLREDUCE, 120, 120},
        {OTF2_COLLECTIVE_OP_ALLREDUCE, 80, 80}, /* in place */
        {OTF2_COLLECTIVE_OP_SCAN, 40 * (RANKS - rank), 40 * (rank + 1)},
        {OTF2_COLLECTIVE_OP_EXSCAN, 40 * (RANKS - rank - 1), 40 * rank},
        {OTF2_COLLECTIVE_OP_ALLGATHERV, RANKS * own, 48},
        {OTF2_COLLECTIVE_OP_SCATTERV, rank == 0 ? 48 : 0, own},
        {OTF2_COLLECTIVE_OP_REDUCE_SCATTER, 48, RANKS * own},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(calls); i++) {
        OTF2_EvtWriter_Enter(events, NULL, 2000 + i, COLLECTIVE);
        OTF2_EvtWriter_MpiCollectiveEnd(events, NULL, 2000 + i, calls[i].operation, WORLD, 0,
                                        calls[i].sent, calls[i].received);
        OTF2_EvtWriter_Leave(events, NULL, 2000 + i, COLLECTIVE);
    }
    OTF2_EvtWriter_NonBlockingCollectiveRequest(events, NULL, 3000, 9);
    OTF2_EvtWriter_NonBlockingCollectiveComplete(events, NULL, 4000, OTF2_COLLECTIVE_OP_ALLTOALL,
                                                 REVERSED, OTF2_UNDEFINED_UINT32, 120, 120, 9);
}

static void collective_sizes_are_recovered(void)
{
    g_autoptr(WlWorkload) workload = write_and_read("Score-P 9", collectives, NULL);
    for (guint32 rank = 0; rank < RANKS; rank++) {
        WlTime compute = 0;
        g_autoptr(GArray) list = ops_of(workload, rank, &compute);
        const WlOp *ops = (const WlOp *)(void *)list->data;
        for (gsize i = 0; i < 6; i++)
            g_assert_cmpint(ops[i].amount, ==, 40);
        for (gsize i = 6; i < 9; i++)
            g_assert_true(ops[i].counts[0] == 8 && ops[i].counts[1] == 16 &&
                          ops[i].counts[2] == 24);
        g_assert_true(ops[9].collective == WL_ALLTOALL && ops[9].amount == 40 &&
                      ops[9].member == RANKS - 1 - rank);
        g_assert_true(ops[10].kind == WL_OP_WAIT && ops[10].request == ops[9].request);
    }
}

static void open_request(OTF2_EvtWriter *events, G_GNUC_UNUSED guint32 rank)
{
    OTF2_EvtWriter_MpiIrecvRequest(events, NULL, 2000, 1);
}

static void receives_without_a_sender_are_not_guessed(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(write_and_read("", open_request, &error));
    g_assert_nonnull(strstr(error->message, "0.evt, event 3: the trace never says"));
    g_autoptr(WlWorkload) workload = write_and_read("Score-P 9", open_request, NULL);
    g_assert_cmpuint(workload->counts.skipped, ==, RANKS);
}

void add_otf2_tests(void)
{
    g_test_add_func("/otf2/messages-keep-their-meaning", messages_keep_their_meaning);
    g_test_add_func("/otf2/collective-sizes-are-recovered", collective_sizes_are_recovered);
    g_test_add_func("/otf2/receives-without-a-sender-are-not-guessed",
                    receives_without_a_sender_are_not_guessed);
}

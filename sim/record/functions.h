/* The MPI functions that are intercepted, and what the two halves of the recorder know of each
 * other. Any function not listed is local, and its time is compute.
 *
 *   program -> libwirelag-record.so (preload.c; any MPI) -> recorder-ABI.so (the rest) -> MPI */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
/* Those that have a wrapper, named wl_MPI_NAME. */
#define WL_RECORDED_FUNCTIONS(X) \
    X(Probe) X(Iprobe) X(Mprobe) X(Improbe) X(Start) X(Startall) X(Cancel) X(Request_free) \
    X(Wait) X(Waitall) X(Waitany) X(Waitsome) X(Test) X(Testall) X(Testany) X(Testsome) \
    X(Request_get_status) X(Barrier) X(Ibarrier) \
    X(Comm_dup) X(Comm_dup_with_info) X(Comm_idup) X(Comm_idup_with_info) X(Comm_split) \
    X(Comm_split_type) X(Comm_create) X(Comm_create_group) X(Comm_free) X(Comm_disconnect) \
    X(Cart_create) X(Cart_sub) X(Graph_create) X(Dist_graph_create) \
    X(Dist_graph_create_adjacent) X(Intercomm_create) X(Intercomm_merge) \
    X(Win_create_dynamic) X(Win_free) X(Win_fence) X(Win_lock) X(Win_lock_all) X(Win_unlock) \
    X(Win_unlock_all) X(Win_flush) X(Win_flush_all) X(Win_flush_local) X(Win_flush_local_all) \
    X(Win_post) X(Win_start) X(Win_complete) X(Win_wait) X(Win_test) X(Fetch_and_op) \
    X(Compare_and_swap)

/* The same, for those that MPI 4 gives a second form with large counts, MPI_NAME_c. */
#define WL_RECORDED_SIZED_FUNCTIONS(X) \
    X(Send) X(Ssend) X(Bsend) X(Rsend) X(Isend) X(Issend) X(Ibsend) X(Irsend) X(Send_init) \
    X(Ssend_init) X(Bsend_init) X(Rsend_init) X(Recv) X(Irecv) X(Recv_init) X(Mrecv) X(Imrecv) \
    X(Sendrecv) X(Sendrecv_replace) X(Buffer_detach) \
    X(Bcast) X(Reduce) X(Allreduce) X(Scan) X(Exscan) X(Gather) X(Gatherv) X(Scatter) X(Scatterv) \
    X(Allgather) X(Allgatherv) X(Alltoall) X(Alltoallv) X(Alltoallw) X(Reduce_scatter) \
    X(Reduce_scatter_block) \
    X(Ibcast) X(Ireduce) X(Iallreduce) X(Iscan) X(Iexscan) X(Igather) X(Igatherv) X(Iscatter) \
    X(Iscatterv) X(Iallgather) X(Iallgatherv) X(Ialltoall) X(Ialltoallv) X(Ialltoallw) \
    X(Ireduce_scatter) X(Ireduce_scatter_block) \
    X(Neighbor_allgather) X(Neighbor_allgatherv) X(Neighbor_alltoall) X(Neighbor_alltoallv) \
    X(Neighbor_alltoallw) X(Ineighbor_allgather) X(Ineighbor_allgatherv) X(Ineighbor_alltoall) \
    X(Ineighbor_alltoallv) X(Ineighbor_alltoallw) \
    X(Win_create) X(Win_allocate) X(Win_allocate_shared) X(Put) X(Rput) X(Get) X(Rget) \
    X(Accumulate) X(Raccumulate) X(Get_accumulate) X(Rget_accumulate)

/* Those that communicate in a way that the format does not describe: counted, and reported. */
#define WL_SKIPPED_FUNCTIONS(X) \
    X(Comm_spawn) X(Comm_spawn_multiple) X(Comm_accept) X(Comm_connect) X(Comm_join) \
    X(Comm_create_from_group) X(Intercomm_create_from_groups) X(Psend_init) X(Precv_init) \
    X(Pready) X(Pready_range) X(Pready_list) X(Barrier_init)
#define WL_SKIPPED_SIZED_FUNCTIONS(X) \
    X(Isendrecv) X(Isendrecv_replace) X(Bcast_init) X(Reduce_init) X(Allreduce_init) X(Scan_init) \
    X(Exscan_init) X(Gather_init) X(Gatherv_init) X(Scatter_init) X(Scatterv_init) \
    X(Allgather_init) X(Allgatherv_init) X(Alltoall_init) X(Alltoallv_init) X(Alltoallw_init) \
    X(Reduce_scatter_init) X(Reduce_scatter_block_init) X(Neighbor_allgather_init) \
    X(Neighbor_allgatherv_init) X(Neighbor_alltoall_init) X(Neighbor_alltoallv_init) \
    X(Neighbor_alltoallw_init)

/* File I/O is compute. These are intercepted only to hide the MPI calls that they make. */
#define WL_FILE_FUNCTIONS(X) \
    X(File_open) X(File_close) X(File_set_size) X(File_preallocate) X(File_set_info) \
    X(File_set_view) X(File_set_atomicity) X(File_sync) X(File_seek_shared) \
    X(File_get_position_shared) X(File_read_all_end) X(File_write_all_end) \
    X(File_read_at_all_end) X(File_write_at_all_end) X(File_read_ordered_end) \
    X(File_write_ordered_end)
#define WL_FILE_SIZED_FUNCTIONS(X) \
    X(File_read_all) X(File_write_all) X(File_read_at_all) X(File_write_at_all) \
    X(File_iread_all) X(File_iwrite_all) X(File_iread_at_all) X(File_iwrite_at_all) \
    X(File_read_all_begin) X(File_write_all_begin) X(File_read_at_all_begin) \
    X(File_write_at_all_begin) X(File_read_ordered) X(File_write_ordered) \
    X(File_read_ordered_begin) X(File_write_ordered_begin) X(File_read_shared) \
    X(File_write_shared) X(File_iread_shared) X(File_iwrite_shared)

#define WL_FUNCTIONS(X) \
    X(Init) X(Init_thread) X(Finalize) X(Abort) WL_RECORDED_FUNCTIONS(X) WL_SKIPPED_FUNCTIONS(X) \
    WL_FILE_FUNCTIONS(X)
#define WL_SIZED_FUNCTIONS(X) \
    WL_RECORDED_SIZED_FUNCTIONS(X) WL_SKIPPED_SIZED_FUNCTIONS(X) WL_FILE_SIZED_FUNCTIONS(X)

#define WL_FUNCTION_NUMBER(name) WL_MPI_##name,
typedef enum {
    WL_FUNCTIONS(WL_FUNCTION_NUMBER) WL_SIZED_FUNCTIONS(WL_FUNCTION_NUMBER) WL_MPI_FUNCTIONS
} WlMpiFunction;

#define WL_FUNCTION_NAME(name) "MPI_" #name,
static inline const char *wl_function_name(WlMpiFunction function)
{
    static const char *const names[] = {
        WL_FUNCTIONS(WL_FUNCTION_NAME) WL_SIZED_FUNCTIONS(WL_FUNCTION_NAME)
    };
    return names[function];
}
/* clang-format on */

#define WL_EXPORT __attribute__((visibility("default")))

/* Each of these functions takes at most 13 integers or pointers. Every 64-bit Linux calling
 * convention gives such an argument one register or stack word, which the caller owns, so one
 * signature can pass on the arguments of them all, whatever the MPI's types are. */
#define WL_WORDS                                                                                   \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define WL_SAME_WORDS a, b, c, d, e, f, g, h, i, j, k, l, m
typedef int WlAnyFunction(WL_WORDS);
_Static_assert(sizeof(uintptr_t) == 8, "the recorder needs a 64-bit machine");

typedef struct {
    bool (*start)(const char *folder); /* after MPI_Init; says why if it fails */
    void (*stop)(bool finished);       /* before MPI_Finalize, or when the program gives up */
    int (*skip)(WlMpiFunction function, WlAnyFunction *real, WL_WORDS);
} WlRecorderHooks;

WL_EXPORT extern const WlRecorderHooks wl_recorder_hooks;

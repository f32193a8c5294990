/* libwirelag: a system runs a workload, and gives a result. docs/guides/embedding.md has examples.
 *
 * Errors. A call that can fail returns NULL or false, and stores an error through its last argument
 * unless that is NULL. The variable must start as NULL. The first error in it is kept, and a NULL
 * handle only fails again, so a chain of calls needs one check. Nothing is printed, and no bad
 * input ends the process.
 *
 * Ownership. The caller frees each handle with its _free function, which takes NULL too. Text that
 * is passed in is copied. Text that is returned is UTF-8, and lasts as long as its handle.
 *
 * Threads. Any number of threads may use a handle at once, through the calls that take it as const.
 *
 * Later releases add functions, options, error codes, result fields, and members at the end of
 * WirelagStep, which come filled so that older algorithms mean the same. They change nothing that
 * is here. */
#ifndef WIRELAG_H
#define WIRELAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Of the library that is loaded, such as "1.0.0". */
const char *wirelag_version(void);

/* ---- Errors ---- */

typedef struct WirelagError WirelagError;

/* The same numbers as the program's exit status. */
enum { WIRELAG_ERROR_ENVIRONMENT = 1, WIRELAG_ERROR_INPUT = 2, WIRELAG_ERROR_DEADLOCK = 3 };

int wirelag_error_code(const WirelagError *error);
const char *wirelag_error_message(const WirelagError *error);
void wirelag_error_free(WirelagError *error);

/* ---- Systems: a machine and its MPI library ---- */

typedef struct WirelagSystem WirelagSystem;

/* Takes what --on takes: a name in the catalogue, a .cfg file or a machine's description. */
WirelagSystem *wirelag_system_load(const char *name, WirelagError **error);

/* Takes what --loggops takes, such as "L=2500,o=1500,g=1000,G=6". */
WirelagSystem *wirelag_system_loggops(const char *parameters, WirelagError **error);

void wirelag_system_free(WirelagSystem *system);

/* ---- Collective algorithms of your own ---- */

/* Not -1, so that `rank - 1` at rank 0 is refused. The same goes for WIRELAG_ANY. */
#define WIRELAG_NOBODY INT32_MIN

/* One step of one rank's part in a collective. The rank copies, posts the receive, posts the send,
 * waits for all its messages so far, and then reduces. A pair's messages match in order. */
typedef struct WirelagStep {
    /* Given, and not to be changed. Ranks are counted within the call's communicator. */
    const void *call; /* the library's own, until the algorithm returns */
    int rank, ranks;  /* there are at least 2 */
    int root;
    int64_t bytes; /* the vector; if the collective has blocks, see wirelag_step_block() */
    int64_t index; /* of this step, from 0 */

    /* To fill in. They come as WIRELAG_NOBODY, 0 and false. */
    int from, to;
    int64_t copy_bytes, send_bytes, reduce_bytes;
    bool no_wait; /* leaves the waiting to a later step, or to the end of the call */
} WirelagStep;

/* The bytes of a rank's block in a gather, scatter, allgather(v) or reduce_scatter; in an alltoall,
 * of this rank's block for that one. 0 if there is no such rank. */
int64_t wirelag_step_block(const WirelagStep *step, int rank);

/* Fills in a step and returns true, or returns false if the rank has no more. The answer must
 * depend only on what is given: many ranks and calls are under way at once, and a step is asked for
 * more than once. It is called on the thread that called wirelag_simulate(), and must not throw or
 * jump out. */
typedef bool WirelagAlgorithm(WirelagStep *step, void *context);

/* Adds an algorithm for a collective, such as "allreduce", that --algorithm can then name. The name
 * is of small letters, digits and hyphens, and no bundled algorithm's. Any collective will do but
 * gatherv, scatterv and alltoallv, in which no rank knows all the sizes. `context` is not copied,
 * and must last for as long as the system is simulated. */
bool wirelag_system_add_algorithm(WirelagSystem *system, const char *collective, const char *name,
                                  WirelagAlgorithm *algorithm, void *context, WirelagError **error);

/* ---- Workloads ---- */

typedef struct WirelagWorkload WirelagWorkload;

/* Takes what `wirelag bench` takes, such as "latency" or "allreduce". */
WirelagWorkload *wirelag_workload_benchmark(const char *name, WirelagError **error);

/* Takes what `wirelag replay` takes. The trace is read once, however often it is simulated. */
WirelagWorkload *wirelag_workload_read(const char *path, WirelagError **error);

void wirelag_workload_free(WirelagWorkload *workload);

/* ---- Building a workload ---- */

/* Each call appends to one rank's operations, as the MPI call of that name would on MPI_COMM_WORLD.
 * The first fault is kept, and wirelag_builder_finish() reports it. */
typedef struct WirelagBuilder WirelagBuilder;

#define WIRELAG_ANY (INT32_MIN + 1) /* as a receive's source or tag */

WirelagBuilder *wirelag_builder_new(const char *name, int ranks);

/* On a node whose node.cpu.speed is 1. */
void wirelag_builder_compute(WirelagBuilder *builder, int rank, double microseconds);

void wirelag_builder_send(WirelagBuilder *builder, int rank, int to, int tag, int64_t bytes);
void wirelag_builder_recv(WirelagBuilder *builder, int rank, int from, int tag, int64_t bytes);

/* These return a request, which that rank must wait for once. */
int wirelag_builder_isend(WirelagBuilder *builder, int rank, int to, int tag, int64_t bytes);
int wirelag_builder_irecv(WirelagBuilder *builder, int rank, int from, int tag, int64_t bytes);
void wirelag_builder_wait(WirelagBuilder *builder, int rank, int request);
void wirelag_builder_waitall(WirelagBuilder *builder, int rank);

/* `bytes` is the vector, or each rank's block. `root` is 0 if the collective has none. All ranks
 * must make the same such calls, in the same order. */
void wirelag_builder_collective(WirelagBuilder *builder, int rank, const char *collective, int root,
                                int64_t bytes);

/* Frees the builder, also when it fails. */
WirelagWorkload *wirelag_builder_finish(WirelagBuilder *builder, WirelagError **error);

/* ---- Simulating ---- */

typedef struct WirelagResult WirelagResult;

/* `options` ends with NULL, or is NULL. It holds options of `wirelag bench` or `replay`, such as
 * {"--nodes=4,16", "--set", "fabric.link.latency=1us", "--per-rank", NULL}, and the result has a
 * row for each combination. The runs are made in turn, on the caller's thread. If one fails, all
 * do. */
WirelagResult *wirelag_simulate(const WirelagSystem *system, const WirelagWorkload *workload,
                                const char *const *options, WirelagError **error);

size_t wirelag_result_rows(const WirelagResult *result);

/* A field has its name in --json, such as "time_us". Slashes lead into lists and objects, as in
 * "rank_finish_us/3". These give NaN or NULL if there is no such row or field, or if it is null or
 * of another type. As a number, true is 1 and false is 0. */
double wirelag_result_number(const WirelagResult *result, size_t row, const char *field);
const char *wirelag_result_text(const WirelagResult *result, size_t row, const char *field);

/* What the program would print on standard error, counted from 0. NULL past the last. */
const char *wirelag_result_warning(const WirelagResult *result, size_t index);

/* All of it, as --json prints it. */
const char *wirelag_result_json(const WirelagResult *result);

void wirelag_result_free(WirelagResult *result);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif

#include "report/study/results.h"

#include <math.h>

#include "base/parallel.h"
#include "report/study/choices.h"
#include "report/study/fabric.h"
#include "report/study/gpcnet.h"
#include "report/study/offered_load.h"

const char *const WL_CRITICAL_PATH_KEYS[WL_PATH_PARTS + 1] = {
    "critical_compute_us",  "critical_overhead_us", "critical_latency_us",
    "critical_transfer_us", "critical_queueing_us", "critical_stolen_us"};

static void set_varied(json_t *row, const WlConfig *value)
{
    g_autoptr(json_t) number = json_loads(value->text, JSON_DECODE_ANY, NULL);
    json_object_set_new(row, value->name,
                        json_is_number(number) ? json_incref(number) : wl_json_text(value->text));
}

static const char *name_memory(const WlRun *run)
{
    int memory = run->system ? run->system->mpi.memory : WL_MEMORY_HOST;
    return memory != WL_MEMORY_AUTO                       ? WL_MEMORY_NAMES[memory]
           : run->trace && run->trace->has_device_buffers ? "recorded"
                                                          : "host";
}

void wl_row_set_inputs(json_t *row, const WlCase *one)
{
    const WlRun *run = &one->run;
    wl_row_set_text(row, "system", one->system_name);
    wl_row_set_text(row, "mpi", run->system ? run->system->mpi.model : "loggops");
    wl_row_set_text(row, "load", one->load_name);
    wl_row_set_text(row, "progress", run->system ? run->system->mpi.progress.text : "spin");
    wl_row_set_text(row, "model", run->system ? wl_network_model_name(run->model) : "loggops");
    wl_row_set_count(row, "nodes", one->result->nodes);
    wl_row_set_count(row, "ppn", one->result->ppn);
    wl_row_set_count(row, "ranks", one->result->ranks);
    json_object_set_new(row, "bytes", run->trace ? json_null() : json_integer(run->bytes));
    wl_row_set_text(row, "memory", name_memory(run));
    wl_row_set_text(row, "path", WL_WAY_NAMES[run->system ? run->system->mpi.path : WL_WAY_AUTO]);
    wl_row_set_count(row, "seed", run->seed);
    gboolean as_recorded =
        run->system && run->trace && run->trace->recorded_nodes && !run->nodes && !run->ppn;
    wl_row_set_text(row, "placement",
                    run->seating.name ? run->seating.name
                    : as_recorded     ? "recorded"
                                      : "block");
    if (run->trace && run->traces->len > 1)
        wl_row_set_text(row, "trace", run->trace->name);
    for (guint i = 0; i < one->varied->len; i++)
        set_varied(row, one->varied->pdata[i]);
}

static double megabytes_a_second(double bytes, double picoseconds)
{
    return bytes / wl_microseconds(picoseconds);
}

static void set_cpu(json_t *row, const WlCpuTotals *cpu)
{
    wl_row_set_time(row, "cpu_overhead_us", cpu->overhead);
    wl_row_set_time(row, "cpu_user_us", cpu->overhead - cpu->kernel);
    wl_row_set_time(row, "cpu_kernel_us", cpu->kernel);
    wl_row_set_time(row, "cpu_wait_us", cpu->wait);
    wl_row_set_time(row, "cpu_spinning_us", cpu->wait - cpu->asleep);
    wl_row_set_time(row, "cpu_asleep_us", cpu->asleep);
    wl_row_set_time(row, "cpu_stolen_us", cpu->stolen);
}

/* What only some benchmarks and suites report. */
static void set_own_figures(json_t *row, const WlCase *one)
{
    const WlBenchmark *benchmark = &one->run.benchmark;
    const WlBenchmarkResult *result = &one->result->benchmark;
    if (benchmark->counts_messages)
        wl_row_set_number(row, "messages_per_s",
                          one->result->ranks / 2.0 * (double)WL_SECOND / result->time);
    if (benchmark->overlaps) {
        wl_row_set_number(row, "overlap", result->overlap);
        wl_row_set_time(row, "pure_us", result->pure);
    }
    if (benchmark->shape == WL_REMOTE_READ) {
        wl_row_set_number(row, "useful_work", result->useful_work);
        wl_row_set_number(row, "work_per_kusd",
                          result->useful_work * one->result->speed / (one->result->price / 1000));
        wl_row_set_number(row, "target_useful", result->target_useful);
        wl_row_set_time(row, "target_overhead_us", result->target_overhead);
    }
    for (gsize i = 0; i < WL_MOST_FIGURES && result->figures[i].name; i++)
        wl_row_set_number(row, result->figures[i].name, result->figures[i].value);
    if (benchmark->pattern || benchmark->overlaps)
        wl_row_set_time(row, "compute_us", result->cpu.compute);
}

static void set_benchmark(json_t *row, const WlCase *one)
{
    const WlBenchmarkResult *result = &one->result->benchmark;
    wl_row_set_text(row, "benchmark", one->run.benchmark.name);
    wl_row_set_text(row, "suite", result->suite);
    wl_row_set_time(row, "time_us", result->time);
    wl_row_set_time(row, "time_min_us", result->time_min);
    wl_row_set_time(row, "time_max_us", result->time_max);
    wl_row_set_time(row, "p50_us", result->p50);
    wl_row_set_time(row, "p99_us", result->p99);
    wl_row_set_time(row, "ci_low_us", result->time - MIN(result->time, result->half_width));
    wl_row_set_time(row, "ci_high_us", result->time + result->half_width);
    wl_row_set_number(row, "bandwidth_MBps",
                      megabytes_a_second(result->bytes_per_operation, result->rate_time));
    set_own_figures(row, one);
    if (one->run.benchmark.shape == WL_GPCNET)
        wl_row_set_victims(row, &one->result->gpcnet);
    if (one->run.benchmark.shape == WL_OFFERED)
        wl_row_set_offered_load(row, &one->result->offered);
    set_cpu(row, &result->cpu);
    wl_row_set_count(row, "iterations", result->iterations);
    json_object_set_new(row, "suite_iterations",
                        result->suite_iterations ? json_integer(result->suite_iterations)
                                                 : json_null());
    json_object_set_new(row, "random", json_boolean(result->is_random));
    json_object_set_new(row, "converged", json_boolean(!result->shortfall));
}

void wl_row_set_trace_counts(json_t *row, const WlWorkload *trace)
{
    wl_row_set_count(row, "ranks", trace->ranks);
    wl_row_set_count(row, "messages", trace->counts.messages);
    wl_row_set_count(row, "bytes_sent", trace->counts.bytes_sent);
    wl_row_set_count(row, "collectives", trace->counts.collectives);
    wl_row_set_count(row, "skipped", trace->counts.skipped);
    wl_row_set_time(row, "recorded_time_us",
                    trace->counts.recorded_time < 0 ? (double)NAN
                                                    : (double)trace->counts.recorded_time);
}

static json_t *list_sizes(const GArray *classes, guint32 draws)
{
    json_t *list = json_array();
    for (guint i = 0; i < classes->len; i++) {
        const WlSizeClass *class = &g_array_index(classes, WlSizeClass, i);
        json_t *entry = json_object();
        wl_row_set_number(entry, "bytes", class->bytes / (double)class->messages);
        wl_row_set_count(entry, "messages", class->messages / draws);
        wl_row_set_time(entry, "time_us", class->latency / (double)class->messages);
        wl_row_set_number(entry, "bandwidth_MBps",
                          megabytes_a_second(class->bytes, class->latency));
        json_array_append_new(list, entry);
    }
    return list;
}

/* The abstract machine has none of these. */
static void set_causes(json_t *row, const WlResult *result)
{

    const GArray *links = result->replay.busiest_links;
    double unknown = links ? 0 : (double)NAN;
    for (gsize part = 0; part < WL_PATH_PARTS; part++)
        wl_row_set_time(row, WL_CRITICAL_PATH_KEYS[part],
                        unknown + (double)result->replay.critical_path.parts[part]);
    wl_row_set_time(row, "late_sender_us", unknown + result->replay.late_sender);
    wl_row_set_time(row, "late_receiver_us", unknown + result->replay.late_receiver);
    json_t *list = json_array();
    for (guint i = 0; links && i < links->len; i++) {
        const WlLinkUse *link = &g_array_index(links, WlLinkUse, i);
        json_t *entry = json_object();
        wl_row_set_text(entry, "name", link->name);
        wl_row_set_count(entry, "bytes", (guint64)llround(link->bytes));
        wl_row_set_number(entry, "utilisation", link->utilisation);
        json_array_append_new(list, entry);
    }
    json_object_set_new(row, "busiest_links", list);
}

static void set_replay(json_t *row, const WlCase *one)
{
    const WlResult *result = one->result;
    wl_row_set_time(row, "time_us", (double)result->replay.time);
    wl_row_set_time(row, "p50_us", (double)result->replay.time);
    wl_row_set_time(row, "p99_us", result->replay.time_p99);
    wl_row_set_time(row, "ci_low_us", result->replay.ci_low);
    wl_row_set_time(row, "ci_high_us", result->replay.ci_high);
    json_object_set_new(row, "random", json_boolean(result->replay.is_random));
    json_object_set_new(row, "converged", json_boolean(result->replay.converged));
    wl_row_set_time(row, "compute_us", result->replay.cpu.compute);
    set_cpu(row, &result->replay.cpu);
    wl_row_set_time(row, "message_p50_us", result->replay.message_p50);
    wl_row_set_time(row, "message_p99_us", result->replay.message_p99);
    wl_row_set_number(row, "bandwidth_MBps", result->replay.bandwidth / 1e6);
    wl_row_set_count(row, "bandwidth_from_bytes", (guint64)result->replay.bandwidth_from);
    wl_row_set_count(row, "draws", result->replay.draws);
    wl_row_set_time(row, "time_low_us", (double)result->replay.time_low);
    wl_row_set_time(row, "time_high_us", (double)result->replay.time_high);
    if (one->run.traces->len > 1) {
        wl_row_set_time(row, "time_alone_us", (double)result->replay.time_alone);
        wl_row_set_number(row, "sharing_slowdown",
                          (double)result->replay.time / (double)result->replay.time_alone);
    }
    set_causes(row, result);
    wl_row_set_trace_counts(row, one->run.trace);
    json_object_set_new(row, "by_size", list_sizes(result->replay.sizes, result->replay.draws));
}

static void set_details(json_t *row, const WlResult *result)
{
    if (result->rank_finish) {
        json_t *list = json_array();
        for (guint i = 0; i < result->rank_finish->len; i++)
            json_array_append_new(
                list,
                json_real(wl_microseconds((double)g_array_index(result->rank_finish, WlTime, i))));
        json_object_set_new(row, "rank_finish_us", list);
    }
    if (result->pairs)
        json_object_set_new(row, "pairs", wl_json_pairs(result->pairs));
}

json_t *wl_json_pairs(const GArray *pairs)
{
    json_t *list = json_array();
    for (guint i = 0; i < pairs->len; i++) {
        const WlPair *pair = &g_array_index(pairs, WlPair, i);
        json_array_append_new(list, json_pack("[IIII]", (json_int_t)pair->source,
                                              (json_int_t)pair->destination,
                                              (json_int_t)pair->messages, (json_int_t)pair->bytes));
    }
    return list;
}

/* The same for two cases that differ only in their load. */
static char *key_without_load(const WlCase *one)
{
    const WlRun *run = &one->run;
    return g_strdup_printf("%p %p %p %p %p %u %u %u %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT,
                           (const void *)run->system, (const void *)one->varied,
                           (const void *)run->model, (const void *)run->algorithm,
                           (const void *)run->seating.name, run->nodes, run->ppn, run->trace_index,
                           run->bytes, run->seed);
}

/* The study's cases on the idle machine, by that key. */
static GHashTable *find_idle_cases(const WlStudy *study)
{
    GHashTable *idle = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < study->cases->len; i++) {
        WlCase *one = &g_array_index(study->cases, WlCase, i);
        if (g_ascii_strcasecmp(one->load_name, "idle") == 0)
            g_hash_table_insert(idle, key_without_load(one), one);
    }
    return idle;
}

static double time_of(const WlCase *one)
{
    return one->run.trace ? (double)one->result->replay.time : one->result->benchmark.time;
}

static void set_slowdown(json_t *row, const WlCase *one, GHashTable *idle_cases)
{
    g_autofree char *key = key_without_load(one);
    const WlCase *idle = g_hash_table_lookup(idle_cases, key);
    wl_row_set_number(row, "slowdown", idle ? time_of(one) / time_of(idle) : (double)NAN);
}

/* A study that keeps to the host does not speak of memories and paths. */
static void add_device_inputs(json_t *varied, const WlStudy *study)
{
    gboolean has_memory = FALSE;
    gboolean has_path = FALSE;
    for (guint i = 0; i < study->cases->len; i++) {
        const WlRun *run = &g_array_index(study->cases, WlCase, i).run;
        has_memory |= strcmp(name_memory(run), "host") != 0;
        has_path |= run->system && run->system->mpi.path != WL_WAY_AUTO;
    }
    if (has_memory)
        json_array_append_new(varied, json_string("memory"));
    if (has_path)
        json_array_append_new(varied, json_string("path"));
}

typedef struct {
    const WlStudy *study;
    json_t *list;
    GHashTable *idle_cases; /* NULL if there is one load */
} Rows;

/* Rows are filled on threads. */
static gboolean fill_row(void *context, guint index, G_GNUC_UNUSED GError **error)
{
    const Rows *rows = context;
    const WlCase *one = &g_array_index(rows->study->cases, WlCase, index);
    json_t *row = json_array_get(rows->list, index);
    wl_row_set_inputs(row, one);
    (one->run.trace ? set_replay : set_benchmark)(row, one);
    if (rows->idle_cases)
        set_slowdown(row, one, rows->idle_cases);
    wl_row_set_choices(row, one);
    wl_row_set_fabric(row, one);
    wl_row_set_number(row, "price_usd", round(one->result->price * 100) / 100);
    set_details(row, one->result);
    return TRUE;
}

json_t *wl_results_from_study(const WlStudy *study, const char *command)
{
    json_t *document = wl_document_new(command, study->warnings);
    const WlCase *first = &g_array_index(study->cases, WlCase, 0);
    g_autofree char *several =
        study->traces->len > 1 ? g_strdup_printf("%u traces at once", study->traces->len) : NULL;
    wl_row_set_text(document, "workload",
                    several            ? several
                    : first->run.trace ? first->run.trace->name
                                       : first->run.benchmark.name);
    wl_row_set_text(document, "description", study->request->description);
    json_t *varied = json_array();
    for (guint i = 0; i < first->varied->len; i++)
        json_array_append_new(varied, wl_json_text(((WlConfig *)first->varied->pdata[i])->name));
    /* A library's own choice of algorithm changes with the size, and is then no input. */
    if (first->run.algorithm)
        json_array_append_new(varied, json_string("algorithm"));
    if (first->run.seating.name)
        json_array_append_new(varied, json_string("placement"));
    if (study->request->values[WL_OPTION_SEED]->len > 1)
        json_array_append_new(varied, json_string("seed"));
    if (several)
        json_array_append_new(varied, json_string("trace"));
    add_device_inputs(varied, study);
    json_object_set_new(document, "varied", varied);
    g_autoptr(GHashTable) idle_cases =
        study->request->values[WL_OPTION_LOAD]->len > 1 ? find_idle_cases(study) : NULL;
    for (guint i = 0; i < study->cases->len; i++)
        wl_document_add_row(document);
    Rows rows = {study, json_object_get(document, "rows"), idle_cases};
    (void)wl_parallel_for(study->cases->len, study->request->threads, fill_row, &rows, NULL);
    return document;
}

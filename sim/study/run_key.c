#include "study/run_key.h"

#include <string.h>

#include "base/catalogue.h"
#include "workload/trace_digest.h"

/* The options that reach a run only through what add_run() takes, or not at all. Any other counts
 * whole. */
static const WlOption IN_THE_RUN[] = {
    WL_OPTION_REPLAY,      WL_OPTION_PART,        WL_OPTION_ON,        WL_OPTION_MPI,
    WL_OPTION_NODES,       WL_OPTION_PPN,         WL_OPTION_PLACEMENT, WL_OPTION_SIZES,
    WL_OPTION_LOAD,        WL_OPTION_MODEL,       WL_OPTION_PATH,      WL_OPTION_ALGORITHM,
    WL_OPTION_PROGRESS,    WL_OPTION_MEMORY,      WL_OPTION_VARY,      WL_OPTION_SEED,
    WL_OPTION_ENV_FILE,    WL_OPTION_FABRIC,      WL_OPTION_COST,      WL_OPTION_BUDGET,
    WL_OPTION_DEADLINE,    WL_OPTION_GOAL,        WL_OPTION_QUOTE,     WL_OPTION_LIFETIME,
    WL_OPTION_ELECTRICITY, WL_OPTION_UTILISATION, WL_OPTION_REPEAT,    WL_OPTION_MARGIN,
    WL_OPTION_WEIGHTS,
};

typedef struct {
    WlHasher *run, *part, *value;
    GHashTable *parts; /* the WlDigest of each thing that runs share, by its address */
    GHashTable *files; /* likewise by path */
} Keyer;

static WlDigest *remember(GHashTable *table, void *key, WlHasher *hasher)
{
    WlDigest *digest = g_new(WlDigest, 1);
    *digest = wl_hasher_finish(hasher);
    g_hash_table_insert(table, key, digest);
    return digest;
}

/* For a value that may name a file. */
static void add_file(Keyer *keyer, const WlConfig *value)
{
    if (!value->text || wl_catalogue_is_bundled(value->file))
        return;
    g_autofree char *path = wl_path_beside(value->file, value->text);
    const WlDigest *digest = g_hash_table_lookup(keyer->files, path);
    if (!digest) {
        g_autoptr(WlHasher) hasher = wl_hasher_new();
        wl_hasher_add_file(hasher, path);
        digest = remember(keyer->files, g_steal_pointer(&path), hasher);
    }
    WL_HASHER_ADD(keyer->part, *digest);
}

static void add_config(WlHasher *hasher, const WlConfig *value)
{
    wl_hasher_add_text(hasher, value->name);
    wl_hasher_add_text(hasher, value->text);
    wl_hasher_add_text(hasher, value->origin);
    wl_hasher_add_text(hasher, value->note);
    for (guint i = 0; value->children && i < value->children->len; i++)
        add_config(hasher, value->children->pdata[i]);
    wl_hasher_add(hasher, NULL, 0);
}

static void add_settings(Keyer *keyer, const WlSettings *settings)
{
    const WlSettingTable *table = wl_settings_table(settings);
    g_autofree WlDigest *digests = g_new0(WlDigest, table->count);
    wl_hasher_add_text(keyer->part, wl_settings_path(settings));
    for (gsize row = 0; row < table->count; row++) {
        const WlConfig *value = wl_settings_value_at(settings, row);
        if (!value)
            continue;
        const WlDigest *digest = g_hash_table_lookup(keyer->parts, value);
        if (!digest) {
            add_config(keyer->value, value);
            digest = remember(keyer->parts, (void *)value, keyer->value);
        }
        digests[row] = *digest;
        if (table->rows[row].type == WL_SETTING_TEXT && wl_settings_users_at(settings, row))
            add_file(keyer, value);
    }
    wl_hasher_add(keyer->part, digests, table->count * sizeof *digests);
}

static void digest_system(Keyer *keyer, const void *system)
{
    add_settings(keyer, ((const WlSystem *)system)->settings);
}

static void digest_load(Keyer *keyer, const void *settings)
{
    add_settings(keyer, settings);
}

static void digest_script(Keyer *keyer, const void *data)
{
    const GArray *transfers = data;
    G_STATIC_ASSERT(sizeof(WlScripted) == 24);
    wl_hasher_add(keyer->part, transfers->data, transfers->len * sizeof(WlScripted));
}

static void digest_trace(Keyer *keyer, const void *trace)
{
    wl_hasher_add_trace(keyer->part, trace);
}

static void digest_hosts(Keyer *keyer, const void *data)
{
    const GPtrArray *hosts = data;
    for (guint i = 0; i < hosts->len; i++)
        wl_hasher_add_text(keyer->part, hosts->pdata[i]);
}

static void digest_varied(Keyer *keyer, const void *data)
{
    const GPtrArray *varied = data;
    for (guint i = 0; i < varied->len; i++) {
        add_config(keyer->part, varied->pdata[i]);
        add_file(keyer, varied->pdata[i]);
    }
}

static gboolean is_in_the_run(WlOption option)
{
    for (gsize i = 0; i < G_N_ELEMENTS(IN_THE_RUN); i++)
        if (IN_THE_RUN[i] == option)
            return TRUE;
    return FALSE;
}

static void digest_request(Keyer *keyer, const void *data)
{
    const WlRequest *request = data;
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        for (guint i = 0; !is_in_the_run(option) && i < request->values[option]->len; i++) {
            const WlConfig *value = request->values[option]->pdata[i];
            WL_HASHER_ADD(keyer->part, option);
            wl_hasher_add_text(keyer->part, value->text);
            add_file(keyer, value);
        }
    }
}

static void add_shared(Keyer *keyer, const void *shared, void (*digest_it)(Keyer *, const void *))
{
    const WlDigest *digest = shared ? g_hash_table_lookup(keyer->parts, shared) : NULL;
    if (shared && !digest) {
        digest_it(keyer, shared);
        digest = remember(keyer->parts, (void *)shared, keyer->part);
    }
    wl_hasher_add(keyer->run, digest, sizeof *digest);
}

static void add_computation(WlHasher *hasher, const WlComputation *work)
{
    const gint64 values[] = {work->bytes, work->on, work->to_device, work->from_device,
                             work->chunks};
    WL_HASHER_ADD(hasher, values);
    WL_HASHER_ADD(hasher, work->flops);
}

static void add_benchmark(WlHasher *hasher, const WlRun *run)
{
    const WlTimingSettings *timing = &run->timing;
    const gint64 values[] = {
        run->bytes,
        run->iterations,
        run->benchmark.shape,
        run->benchmark.collective,
        run->benchmark.other_collectives,
        run->pattern.compute,
        run->pattern.dimensions,
        run->pattern.overlaps,
        run->pattern.tests,
        run->pattern.stages,
        run->pattern.group,
        timing->window,
        timing->barrier,
        timing->warm_up,
        timing->rotation,
        timing->skip,
        timing->root,
        timing->message_budget,
        timing->tests,
        timing->one_sided,
        timing->gap,
        timing->service,
        timing->request_size,
    };
    WL_HASHER_ADD(hasher, values);
    WL_HASHER_ADD(hasher, timing->precision);
    WL_HASHER_ADD(hasher, timing->offered_load);
    add_computation(hasher, &run->pattern.work);
    add_computation(hasher, &run->pattern.second);
    wl_hasher_add_text(hasher, run->benchmark.name);
    wl_hasher_add_text(hasher, run->suite ? wl_suite_name(run->suite) : NULL);
}

static void add_run(Keyer *keyer, const WlRun *run)
{
    const gint64 values[] = {(gint64)run->seed,
                             run->trace_index,
                             run->nodes,
                             run->ppn,
                             run->seating.order,
                             run->per_rank,
                             run->pairs,
                             run->fabric,
                             run->load.network.script.length,
                             run->load.network.script.nodes,
                             run->load.network.script.most_in_flight};
    WL_HASHER_ADD(keyer->run, values);
    WL_HASHER_ADD(keyer->run, run->loggops);
    wl_hasher_add_text(keyer->run, run->model ? wl_network_model_name(run->model) : NULL);
    wl_hasher_add_text(keyer->run, run->algorithm);
    wl_hasher_add_text(keyer->run, run->seating.name);
    add_benchmark(keyer->run, run);
    add_shared(keyer, run->system, digest_system);
    add_shared(keyer, run->load.settings, digest_load);
    add_shared(keyer, run->load.network.script.transfers, digest_script);
    add_shared(keyer, run->seating.hosts, digest_hosts);
    for (guint i = 0; run->traces && i < run->traces->len; i++)
        add_shared(keyer, run->traces->pdata[i], digest_trace);
}

GArray *wl_study_keys(const WlStudy *study)
{
    g_autoptr(WlHasher) run = wl_hasher_new();
    g_autoptr(WlHasher) part = wl_hasher_new();
    g_autoptr(GHashTable) parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(wl_digest_hash, wl_digest_equal);
    g_autoptr(WlHasher) value = wl_hasher_new();
    Keyer keyer = {run, part, value, parts, files};
    wl_hasher_add_program(part);
    WlDigest program = wl_hasher_finish(part);
    GArray *keys = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(WlDigest)), study->cases->len);
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        WL_HASHER_ADD(run, program);
        add_shared(&keyer, study->request, digest_request);
        add_shared(&keyer, one->varied, digest_varied);
        add_run(&keyer, &one->run);
        WlDigest *key = &g_array_index(keys, WlDigest, i);
        *key = wl_hasher_finish(run);
        /* Two cases that look alike here may differ by an option that counts whole. */
        key->low += g_hash_table_contains(taken, key) ? i : 0;
        g_hash_table_add(taken, key);
    }
    return keys;
}

/* Cores, processors and accelerators that set options apart, and gain a workload nothing. */
#include "report/decision/decision_words.h"

static const WlRun *run_of(const WlDecision *decision, guint candidate, guint workload)
{
    return &wl_task_case(wl_candidate_task(wl_decision_candidate(decision, candidate), workload), 0)
                ->run;
}

static const WlNode *node_of(const WlDecision *decision, guint candidate, guint workload)
{
    const WlSystem *system = run_of(decision, candidate, workload)->system;
    return system ? &system->node : NULL;
}

/* Whether an accelerator's own speed decides how long some of the compute takes. */
static gboolean is_accelerated(const WlRun *run)
{
    int memory = run->system->mpi.memory;
    if (!run->trace)
        return wl_pattern_offloads(&run->pattern) ||
               (wl_pattern_has_roofline(&run->pattern) && run->pattern.work.on == WL_ON_AUTO &&
                memory != WL_MEMORY_AUTO && memory != WL_MEMORY_HOST);
    int place = run->system->node.accelerator.compute_on;
    return place == WL_ON_DEVICE ? run->trace->has_flops
                                 : place == WL_ON_AUTO && run->trace->has_device_flops;
}

static gboolean is_timed(const WlRun *run)
{
    return run->trace ? !run->trace->has_flops : run->pattern.compute > 0;
}

/* Whether a task's node has a part that the task does not use, and in which `other` differs. */
typedef gboolean (*Waste)(const WlTask *task, const WlNode *node, const WlNode *other);

static gboolean wastes_accelerators(const WlTask *task, const WlNode *node, const WlNode *other)
{
    return node->accelerator.count && !is_accelerated(&wl_task_case(task, 0)->run) &&
           (!other->accelerator.count ||
            g_strcmp0(node->accelerator.model, other->accelerator.model) != 0);
}

static gboolean wastes_cores(const WlTask *task, const WlNode *node, const WlNode *other)
{
    return task->ppn < node->cores && node->cores != other->cores &&
           !(node->accelerator.count && is_accelerated(&wl_task_case(task, 0)->run));
}

static gboolean wastes_processors(const WlTask *task, const WlNode *node, const WlNode *other)
{
    return is_timed(&wl_task_case(task, 0)->run) && node->cpu.speed == other->cpu.speed &&
           g_strcmp0(node->cpu.model, other->cpu.model) != 0;
}

/* The options on which the workload wastes so; empty if there are none. */
static char *name_wasteful(const WlDecision *decision, guint workload, Waste wastes)
{
    const WlRun *run = run_of(decision, 0, workload);
    gboolean computes = run->trace || run->benchmark.pattern;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; computes && i < decision->candidates->len; i++) {
        const WlCandidate *candidate = wl_decision_candidate(decision, i);
        const WlNode *node = node_of(decision, i, workload);
        gboolean is_wasteful = FALSE;
        for (guint j = 0; node && !is_wasteful && j < decision->candidates->len; j++) {
            const WlNode *other = node_of(decision, j, workload);
            is_wasteful = other && wastes(wl_candidate_task(candidate, workload), node, other);
        }
        if (is_wasteful)
            g_ptr_array_add(labels, candidate->label);
    }
    return wl_names_join(labels);
}

void wl_decision_unused_hardware(const WlDecision *decision, GPtrArray *sentences)
{
    static const struct {
        Waste wastes;
        const char *before_options, *before_workloads, *ending;
    } kinds[] = {
        {wastes_accelerators, "The accelerators of", "do not speed up the compute of", "."},
        {wastes_cores, "The options differ in cores, and some on", "stand idle during", "."},
        {wastes_processors, "The processors of", "differ, but are taken as equally fast for",
         "; node.cpu.speed says how much faster each is."},
    };
    for (gsize kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_auto(GStrv) options = g_new0(char *, decision->mix->len + 1);
        for (guint i = 0; i < decision->mix->len; i++)
            options[i] = name_wasteful(decision, i, kinds[kind].wastes);
        /* Workloads with the same options make the same sentence, which is kept once. */
        for (guint i = 0; i < decision->mix->len; i++) {
            g_autoptr(GPtrArray) labels = g_ptr_array_new();
            for (guint j = 0; *options[i] && j < decision->mix->len; j++)
                if (g_str_equal(options[i], options[j]))
                    g_ptr_array_add(labels, wl_decision_workload(decision, j)->label);
            g_autofree char *workloads = wl_names_join(labels);
            if (labels->len)
                wl_sentences_add(sentences, "%s %s %s %s%s", kinds[kind].before_options, options[i],
                                 kinds[kind].before_workloads, workloads, kinds[kind].ending);
        }
    }
}

#include "mpi/fold.h"

#include "base/random.h"
#include "base/warnings.h"

/* Folding costs a tree more accuracy than a ring, and so must save more. */
enum {
    MANY_MESSAGES = 4000000,       /* which take some seconds */
    MANY_TREE_MESSAGES = 50000000, /* and these about a minute */
};

/* By a cell's lowest node. */
typedef struct {
    guint64 work, place;
    gboolean has_links;
    guint32 stand_in; /* that one's lowest node */
} Cell;

static Cell *colour_cells(const WlSurvey *survey, guint32 nodes)
{
    Cell *cells = g_new0(Cell, nodes);
    for (guint32 index = 0; index < nodes; index++) {
        const WlFoldNode *node = &survey->nodes[index];
        Cell *cell = &cells[node->cell];
        guint64 work = wl_random(node->work, (guint64)wl_time_round(node->link_cost * 1e6));
        cell->work += wl_random(work, index - node->cell);
        cell->place += wl_random(node->place, index - node->cell);
        cell->has_links |= node->link_cost > 0;
    }
    return cells;
}

/* One cell that differs would hold up all that are linked to it, each at another time. */
static gboolean links_unlike_cells(const Cell *cells, guint32 nodes)
{
    const Cell *first = NULL;
    for (const Cell *cell = cells; cell < cells + nodes; cell++) {
        if (!cell->has_links)
            continue;
        first = first ? first : cell;
        if (cell->work != first->work)
            return TRUE;
    }
    return FALSE;
}

/* Returns TRUE if the cell is the first of its kind, and so stands in for the others. */
static gboolean meet_cell(WlMap *kinds, Cell *cells, guint32 cell)
{
    WlMapSlot *slot = wl_map_claim(kinds, (WlKey){cells[cell].work, cells[cell].place});
    gboolean is_first = !slot->value;
    slot->value = is_first ? cell + 1 : slot->value;
    cells[cell].stand_in = slot->value - 1;
    return is_first;
}

static guint32 cell_of(const WlHost *host, const WlSurvey *survey, guint32 rank)
{
    return survey->nodes[host->job->seats[rank].node].cell;
}

/* Stand-ins' own neighbours come first, as a link between two that are simulated is exact. */
static void choose_cells(const WlHost *host, const WlSurvey *survey, Cell *cells)
{
    WlMap kinds = {0};
    g_autofree gboolean *is_chosen = g_new0(gboolean, host->cluster->nodes);
    is_chosen[cell_of(host, survey, 0)] = meet_cell(&kinds, cells, cell_of(host, survey, 0));
    for (guint32 known = 0; known < kinds.count;) {
        known = kinds.count;
        for (guint32 i = 0; i < survey->links->len; i++) {
            const WlFoldLink *link = wl_fold_link(survey, i);
            guint32 next = cell_of(host, survey, link->receiver);
            if (is_chosen[cell_of(host, survey, link->sender)])
                is_chosen[next] |= meet_cell(&kinds, cells, next);
        }
    }
    for (guint32 rank = 0; rank < host->job->workload->ranks; rank++)
        meet_cell(&kinds, cells, cell_of(host, survey, rank));
    wl_map_clear(&kinds);
}

/* Returns how many ranks are their own. */
static guint32 find_stand_ins(const WlHost *host, WlFold *fold, const Cell *cells)
{
    const WlSeat *seats = host->job->seats;
    guint32 ranks = host->job->workload->ranks, simulated = 0;
    WlMap seated = {0};
    for (guint32 rank = 0; rank < ranks; rank++)
        wl_map_claim(&seated, (WlKey){seats[rank].node, seats[rank].core})->value = rank;
    fold->stand_ins = g_new(guint32, ranks);
    for (guint32 rank = 0; rank < ranks; rank++) {
        guint32 cell = cell_of(host, &fold->survey, rank);
        guint32 node = cells[cell].stand_in + (seats[rank].node - cell);
        fold->stand_ins[rank] = wl_map_find(&seated, (WlKey){node, seats[rank].core})->value;
        simulated += fold->stand_ins[rank] == rank;
    }
    wl_map_clear(&seated);
    return simulated;
}

/* The link of its sender's stand-in that is like it. */
static guint32 model_of(const WlFold *fold, guint32 link)
{
    const guint32 *first = fold->survey.first_link;
    guint32 sender = wl_fold_link(&fold->survey, link)->sender;
    return first[fold->stand_ins[sender]] + (link - first[sender]);
}

/* By rank: whether it is simulated, or has a link with one that is. */
static gboolean *find_neighbours(const WlFold *fold, guint32 ranks)
{
    gboolean *is_near = g_new0(gboolean, ranks);
    for (guint32 i = 0; i < fold->survey.links->len; i++) {
        const WlFoldLink *link = wl_fold_link(&fold->survey, i);
        if (wl_fold_simulates(fold, link->sender) || wl_fold_simulates(fold, link->receiver))
            is_near[link->sender] = is_near[link->receiver] = TRUE;
    }
    return is_near;
}

/* Returns FALSE if a link is further from the mean than a hop's time. So much could not be taken
 * off a slice, and the longest links would set the pace by filling their senders' buffers. */
static gboolean correct_latencies(const WlFold *fold)
{
    const WlSurvey *survey = &fold->survey;
    g_autofree WlTime *sums = g_new0(WlTime, survey->links->len);
    g_autofree guint32 *counts = g_new0(guint32, survey->links->len);
    for (guint32 i = 0; i < survey->links->len; i++) {
        sums[model_of(fold, i)] += wl_fold_link(survey, i)->latency;
        counts[model_of(fold, i)]++;
    }
    for (guint32 i = 0; i < survey->links->len; i++) {
        WlFoldLink *link = wl_fold_link(survey, i);
        guint32 model = model_of(fold, i);
        link->correction = sums[model] / counts[model] - link->latency;
        if (ABS(link->correction) > link->hop_time)
            return FALSE;
    }
    return TRUE;
}

static void bind_links(WlFold *fold, guint32 ranks)
{
    g_autofree gboolean *is_near = find_neighbours(fold, ranks);
    const WlSurvey *survey = &fold->survey;
    for (guint32 i = 0; i < survey->links->len; i++) {
        WlFoldLink *link = wl_fold_link(survey, i);
        guint32 model = model_of(fold, i);
        if (!is_near[link->sender] && !is_near[link->receiver])
            continue;
        wl_map_claim(&fold->link_numbers, wl_fold_key(link))->value = i;
        if (model != i) {
            link->next_follower = wl_fold_link(survey, model)->first_follower;
            wl_fold_link(survey, model)->first_follower = i + 1;
        }
    }
}

/* Only the stand-ins' connections would compete for an adapter's cache. */
static gboolean may_fill_caches(const WlHost *host, const WlSurvey *survey)
{
    guint32 room = host->system->node.nic.cache.connections;
    if (!room || !host->transports[FALSE].is_connected)
        return FALSE;
    const WlSeat *seats = host->job->seats;
    g_autofree guint32 *connections = g_new0(guint32, host->cluster->nodes);
    WlMap pairs = {0};
    guint32 most = 0;
    for (guint32 i = 0; i < survey->links->len; i++) {
        const WlFoldLink *link = wl_fold_link(survey, i);
        guint32 *from = &connections[seats[link->sender].node];
        guint32 *to = &connections[seats[link->receiver].node];
        if (from != to && !wl_map_claim(&pairs, (WlKey){link->sender, link->receiver})->value++) {
            (*from)++;
            (*to)++;
            most = MAX(most, MAX(*from, *to));
        }
    }
    wl_map_clear(&pairs);
    return most > room;
}

static const char *find_obstacle(const WlHost *host)
{
    const WlJob *job = host->job;
    if (!host->runs_kernels)
        return "its collectives do not run as NCCL's kernels";
    if (job->folding->obstacle)
        return job->folding->obstacle;
    if (job->observer || job->usage || job->tally->pairs)
        return "every pair or link is to be shown";
    if (host->transports[FALSE].in_kernel)
        return "over TCP its nodes do not keep in step";
    if (host->matches_instantly)
        return "instant matching needs every sender";
    if (host->system->node.nic.teaming != WL_TEAM_NONE ||
        host->cluster->topology->routing == WL_ROUTE_VALIANT)
        return "its ports or routes are left to chance";
    return NULL;
}

static void free_fold(WlFold *fold)
{
    wl_survey_clear(&fold->survey);
    wl_map_clear(&fold->link_numbers);
    g_free(fold->stand_ins);
    g_free(fold);
}

/* Returns why it cannot be done, or NULL. */
static const char *plan(WlHost *host, WlFold *fold)
{
    const char *fault = find_obstacle(host);
    fault = fault ? fault : wl_survey_make(&fold->survey, host);
    if (fault)
        return fault;
    if (fold->survey.has_trees && !host->job->folding->is_asked_for &&
        !wl_survey_sends(host, MANY_TREE_MESSAGES))
        return "its trees are not worth it";
    if (may_fill_caches(host, &fold->survey))
        return "its connections may not fit in an adapter's cache";
    g_autofree Cell *cells = colour_cells(&fold->survey, host->cluster->nodes);
    if (links_unlike_cells(cells, host->cluster->nodes))
        return "the nodes of a ring or a tree differ";
    choose_cells(host, &fold->survey, cells);
    guint32 ranks = host->job->workload->ranks, simulated = find_stand_ins(host, fold, cells);
    if (simulated == ranks)
        return "no two of its nodes do alike";
    if (!correct_latencies(fold))
        return "the latencies between its nodes differ too much";
    bind_links(fold, ranks);
    wl_warn(host->cluster->warnings,
            "%u of the %u ranks were simulated, and stand in for those that do alike%s; "
            "bench.fold=no simulates them all",
            simulated, ranks,
            fold->survey.has_trees ? ", which can move a tree's time by about 2%" : "");
    return NULL;
}

WlFold *wl_fold_new(WlHost *host)
{
    const WlFolding *folding = host->job->folding;
    if (!folding->is_asked_for &&
        (!host->runs_kernels || host->cluster->nodes < 2 || !wl_survey_sends(host, MANY_MESSAGES)))
        return NULL;
    WlFold *fold = g_new0(WlFold, 1);
    const char *fault = plan(host, fold);
    if (fault) {
        if (folding->is_asked_for)
            wl_warn(host->cluster->warnings, "bench.fold=yes has no effect on this job, as %s",
                    fault);
        free_fold(fold);
        return NULL;
    }
    folding->fold(folding->stream, fold->stand_ins);
    return fold;
}

void wl_fold_end(WlFold *fold, const WlHost *host)
{
    WlTally *tally = host->job->tally;
    for (guint32 rank = 0; rank < tally->ranks; rank++)
        tally->finish[rank] = tally->finish[fold->stand_ins[rank]];
    free_fold(fold);
}

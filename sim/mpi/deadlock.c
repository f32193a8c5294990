#include "mpi/deadlock.h"

#include "base/error.h"

enum { MOST_SHOWN = 12 };

typedef struct {
    const WlWorkload *workload;
    const WlPost **waits; /* by rank: the oldest post that holds it up */
    guint8 *stuck;        /* by rank */
    const GArray *leftovers;
} Jam;

/* The rank that a post waits for, or WL_ANY. */
static gint32 other_side(const WlPost *post)
{
    return post->is_send ? (gint32)post->receiver : post->source;
}

/* Names a message that the rank did get from that peer, which often shows the slip. */
static void describe_near_miss(const Jam *jam, const WlPost *post, GString *text)
{
    for (guint i = 0; i < jam->leftovers->len && !post->is_send; i++) {
        const WlPost *sent = &g_array_index(jam->leftovers, WlPost, i);
        if (!sent->is_send || sent->receiver != post->receiver || sent->source != post->source)
            continue;
        if (sent->context % 2)
            g_string_append_printf(text, "; that rank is in %s %s",
                                   post->context % 2 ? "another call, of" : "a call of",
                                   wl_collective_name(sent->collective));
        else
            g_string_append_printf(
                text, "; that rank sent tag %d%s", sent->tag,
                sent->context / 2 == post->context / 2 ? "" : " on another communicator");
        return;
    }
}

static void describe(const Jam *jam, guint32 rank, GString *text)
{
    const WlPost *post = jam->waits[rank];
    g_assert(post);
    gint32 other = other_side(post);
    g_autofree char *peer =
        other == WL_ANY ? g_strdup("any rank") : g_strdup_printf("rank %d", other);
    g_autofree char *size = wl_quantity_format((double)post->bytes, WL_QUANTITY_BYTES);
    g_string_append_printf(text, "\n  rank %u waits ", rank);
    if (post->is_send)
        g_string_append_printf(text, "for %s to receive its send of %s", peer, size);
    else
        g_string_append_printf(text, "to receive from %s", peer);
    if (post->context % 2)
        g_string_append_printf(text, " in %s", wl_collective_name(post->collective));
    else if (post->tag == WL_ANY)
        g_string_append(text, " with any tag");
    else
        g_string_append_printf(text, " with tag %d", post->tag);
    g_autofree char *place = wl_workload_locate(jam->workload, post->thread, post->place);
    if (place)
        g_string_append_printf(text, ", at %s", place);
    describe_near_miss(jam, post, text);
    if (other != WL_ANY && !jam->stuck[other])
        g_string_append_printf(text, "; rank %d has finished", other);
}

static gint32 next_in_chain(const Jam *jam, guint32 rank)
{
    gint32 other = jam->waits[rank] ? other_side(jam->waits[rank]) : WL_ANY;
    return other != WL_ANY && jam->waits[other] ? other : WL_ANY;
}

/* Follows the waits from a rank to where the trouble is: a cycle, or the end of the chain. */
static guint32 find_cause(const Jam *jam, guint32 rank)
{
    g_autofree guint8 *seen = g_new0(guint8, jam->workload->ranks);
    for (; !seen[rank] && next_in_chain(jam, rank) != WL_ANY;
         rank = (guint32)next_in_chain(jam, rank))
        seen[rank] = TRUE;
    return rank;
}

static void describe_all(const Jam *jam, GString *text)
{
    guint32 ranks = jam->workload->ranks;
    guint32 waiting = 0;
    guint32 first = 0;
    for (guint32 rank = ranks; rank-- > 0;) {
        waiting += jam->waits[rank] != NULL;
        first = jam->waits[rank] ? rank : first;
    }
    if (!waiting)
        return;
    guint32 cause = find_cause(jam, first);
    g_autofree guint8 *shown = g_new0(guint8, ranks);
    guint32 count = 0;
    g_autoptr(GString) cycle = g_string_new(NULL);
    gint32 rank = (gint32)cause;
    for (; rank != WL_ANY && !shown[rank] && count < MOST_SHOWN;
         rank = next_in_chain(jam, (guint32)rank), count++) {
        describe(jam, (guint32)rank, text);
        g_string_append_printf(cycle, "%d -> ", rank);
        shown[rank] = TRUE;
    }
    if (rank != WL_ANY)
        g_string_append_printf(text, "\n  the cycle is: rank %s%s%u", cycle->str,
                               shown[rank] ? "" : "... -> ", cause);
    for (guint32 other = 0; other < ranks && count < MOST_SHOWN; other++) {
        if (jam->waits[other] && !shown[other]) {
            describe(jam, other, text);
            count++;
        }
    }
    if (waiting > count)
        g_string_append_printf(text, "\n  and %u more ranks wait", waiting - count);
}

gboolean wl_deadlock_check(const WlJob *job, const WlProgram *program, const WlMatcher *matcher,
                           GError **error)
{
    if (!wl_program_check_room(program, error))
        return FALSE;
    const WlWorkload *workload = job->workload;
    g_autoptr(GArray) leftovers = wl_matcher_leftovers(matcher);
    g_autofree guint8 *stuck = g_new0(guint8, workload->ranks);
    guint32 count = 0;
    for (guint32 thread = 0; thread < workload->threads; thread++) {
        guint32 rank = wl_program_rank(program, thread);
        if (!wl_program_has_finished(program, thread) && !stuck[rank]) {
            stuck[rank] = TRUE;
            count++;
        }
    }
    job->tally->in_phase = wl_matcher_is_in_phase(matcher) && !workload->graph && !leftovers->len;
    if (count == 0 || workload->is_cut) {
        job->tally->unreceived = workload->is_cut ? 0 : leftovers->len;
        return TRUE;
    }
    g_autofree const WlPost **waits = g_new0(const WlPost *, workload->ranks);
    for (guint i = leftovers->len; i-- > 0;) {
        const WlPost *post = &g_array_index(leftovers, WlPost, i);
        if ((!post->is_send || post->holds_sender) &&
            wl_program_waits_for(program, post->thread, post->token))
            waits[wl_program_rank(program, post->thread)] = post;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    describe_all(&(Jam){workload, waits, stuck, leftovers}, text);
    wl_error_set(error, WL_ERROR_DEADLOCK, "deadlock: %u of %u ranks cannot finish%s", count,
                 workload->ranks, text->str);
    return FALSE;
}

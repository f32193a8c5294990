/* Runs every algorithm with synchronous sends, and follows whose data reaches whom. Members start,
 * and their messages end, in a random order; sizes, settings and placements are random too. */
#include <string.h>

#include "base/error.h"
#include "ledger.h"
#include "mpi/collective.h"
#include "suites.h"

enum { OUTSIDERS = 3, WORLD = MOST_MEMBERS + OUTSIDERS, VARIANTS = 8, TURNS_WITHOUT_ROOT = 2 };

/* A send or a receive; or, with no ticket, the start of a member's call. */
typedef struct {
    guint32 member, ticket;
    guint32 peer;
    gint32 tag;
    Parcel *parcel;
} Post;

typedef struct {
    GRand *random;
    WlSystem *system;
    Ledger ledger;
    guint32 communicator;
    guint32 ranks[MOST_MEMBERS], members[WORLD];
    WlSeat seats[WORLD];
    WlCollectiveCalls calls;
    WlCollectiveRun runs[MOST_MEMBERS];
    guint32 finished;
    GArray *sends[MOST_MEMBERS], *receives[MOST_MEMBERS]; /* unmatched, by receiver */
    GArray *in_switches, *due;
} Trial;

static void meet(Trial *trial, Post post)
{
    guint32 receiver = post.parcel ? post.peer : post.member;
    GArray *others = post.parcel ? trial->receives[receiver] : trial->sends[receiver];
    for (guint i = 0; i < others->len; i++) {
        Post other = g_array_index(others, Post, i);
        if (other.member != post.peer || other.peer != post.member || other.tag != post.tag)
            continue;
        Post both[] = {{post.member, post.ticket, .parcel = other.parcel},
                       {other.member, other.ticket, .parcel = post.parcel}};
        g_array_remove_index(others, i);
        g_array_append_vals(trial->due, both, 2);
        return;
    }
    g_array_append_val(post.parcel ? trial->sends[receiver] : trial->receives[receiver], post);
}

static void add_in_switches(Trial *trial, Post post, guint32 leaders)
{
    if (g_array_append_val(trial->in_switches, post)->len < leaders)
        return;
    Post *posts = &g_array_index(trial->in_switches, Post, 0);
    for (guint32 i = 1; i < leaders; i++)
        ledger_add_parcel(posts[0].parcel, posts[i].parcel);
    for (guint32 i = 1; i < leaders; i++)
        memcpy(posts[i].parcel->cells, posts[0].parcel->cells,
               posts[0].parcel->count * sizeof posts[0].parcel->cells[0]);
    for (guint32 i = 0; i < leaders; i++)
        meet(trial, posts[i]);
    g_array_set_size(trial->in_switches, 0);
}

static void post_message(Trial *trial, guint32 member, const WlOp *op)
{
    WlCollectiveRun *run = &trial->runs[member];
    Post post = {member, run->ticket, trial->members[op->peer], op->tag, NULL};
    g_assert_true(post.peer < trial->ledger.size && post.peer != member);
    if (op->kind == WL_OP_SEND) {
        const WlStep *step = &trial->calls.step;
        gboolean is_flag = op->framing == WL_FRAMING_FLAG;
        g_assert_cmpint(op->amount, ==, is_flag ? 0 : step->bytes);
        g_assert_true(!is_flag ||
                      trial->seats[op->peer].node == trial->seats[trial->ranks[member]].node);
        post.parcel =
            ledger_pack(&trial->ledger, &wl_collective_stage(run)->call, step, member, post.peer);
    }
    if (op->flags & WL_OP_IN_SWITCHES)
        add_in_switches(trial, post, op->request);
    else
        meet(trial, post);
}

static void run_until_it_waits(Trial *trial, guint32 member)
{
    WlCollectiveRun *run = &trial->runs[member];
    WlCollectiveState state;
    for (WlOp op; (state = wl_collective_advance(run, &op)) == WL_COLLECTIVE_HAS_OP;) {
        run->starting = FALSE;
        g_assert_cmpuint(wl_collective_owner(&trial->calls, run->ticket), ==, run->owner);
        if (op.kind == WL_OP_REDUCE)
            ledger_reduce(&trial->ledger, member, op.amount);
        if (op.kind == WL_OP_SEND || op.kind == WL_OP_RECEIVE)
            post_message(trial, member, &op);
        else
            wl_collective_end(run, run->ticket);
    }
    trial->finished += state == WL_COLLECTIVE_IS_OVER;
}

/* A member is told only what workload/op.h says that it knows. */
static void start_member(Trial *trial, guint32 member)
{
    const Ledger *ledger = &trial->ledger;
    WlCollective collective = ledger->collective;
    WlOp op = {.kind = WL_OP_COLLECTIVE,
               .collective = (guint8)collective,
               .communicator = trial->communicator,
               .peer = (gint32)ledger->root,
               .member = member,
               .amount = collective == WL_GATHERV ? ledger->blocks[member] : ledger->vector};
    if (collective == WL_ALLGATHERV || collective == WL_REDUCE_SCATTER ||
        (collective == WL_SCATTERV && member == ledger->root))
        op.counts = ledger->blocks;
    else if (collective == WL_ALLTOALLV)
        op.counts = ledger->rows[member];
    else if (collective == WL_BARRIER)
        op.amount = member; /* which means nothing */
    wl_collective_begin(&trial->runs[member], &trial->calls, trial->ranks[member], &op);
    trial->runs[member].owner = member + 1;
}

static void play(Trial *trial)
{
    trial->finished = 0;
    for (guint32 member = 0; member < trial->ledger.size; member++)
        g_array_append_val(trial->due, (Post){.member = member});
    while (trial->due->len) {
        guint index = g_rand_int(trial->random) % trial->due->len;
        Post post = g_array_index(trial->due, Post, index);
        g_array_remove_index_fast(trial->due, index);
        if (post.parcel)
            ledger_unpack(&trial->ledger, post.parcel, post.member);
        g_free(post.parcel);
        if (post.ticket)
            wl_collective_end(&trial->runs[post.member], post.ticket);
        else
            start_member(trial, post.member);
        run_until_it_waits(trial, post.member);
    }
    g_assert_cmpuint(trial->finished, ==, trial->ledger.size);
}

/* Members are a shuffled part of the world. Nodes are filled in turn, dealt to, or drawn. */
static void place(Trial *trial, WlWorkload *workload)
{
    guint32 size = trial->ledger.size, world[WORLD] = {0};
    guint32 way = draw(trial->random, 0, 2), number = draw(trial->random, 1, 9);
    for (guint32 rank = 0; rank < size + OUTSIDERS; rank++) {
        guint32 other = draw(trial->random, 0, rank);
        world[rank] = world[other];
        world[other] = rank;
    }
    for (guint32 member = 0; member < size + OUTSIDERS; member++) {
        trial->members[world[member]] = member;
        trial->seats[world[member]].node = way == 0   ? member / number
                                           : way == 1 ? member % number
                                                      : draw(trial->random, 0, size / number);
    }
    memcpy(trial->ranks, world, size * sizeof *world);
    trial->communicator =
        wl_workload_add_communicator(workload, size, g_memdup2(world, size * sizeof *world));
}

/* An algorithm that cuts the vector among the members mostly gets one that is long enough. */
static void draw_sizes(Trial *trial, const WlAlgorithm *algorithm, WlBytes scale)
{
    Ledger *ledger = &trial->ledger;
    WlCollective collective = ledger->collective;
    gboolean is_uneven = collective == WL_GATHERV || collective == WL_SCATTERV ||
                         collective == WL_ALLGATHERV || collective == WL_ALLTOALLV ||
                         collective == WL_REDUCE_SCATTER;
    gboolean has_vector = collective <= WL_ALLREDUCE;
    gboolean cuts = collective == WL_ALLREDUCE || (has_vector && algorithm->fallback);
    guint32 count = draw(trial->random, 1, cuts ? 5 * ledger->size : has_vector ? 9 : 3);
    ledger->element = count % 4 && draw(trial->random, 0, 3) == 0 ? 1 : 4;
    ledger->vector = collective == WL_BARRIER ? 0 : count * ledger->element * scale;
    for (guint32 i = 0; i < ledger->size; i++) {
        ledger->blocks[i] =
            is_uneven ? draw(trial->random, 0, count) * ledger->element * scale : ledger->vector;
        for (guint32 j = 0;
             j < ledger->size && (collective == WL_ALLTOALL || collective == WL_ALLTOALLV); j++)
            ledger->rows[i][j] = is_uneven ? draw(trial->random, 0, 999) : ledger->vector;
    }
}

static void try_call(Trial *trial, const WlSelection *selection, const WlAlgorithm *algorithm,
                     WlBytes scale)
{
    g_autoptr(WlWorkload) workload = wl_workload_new("trial", "test", WORLD);
    place(trial, workload);
    draw_sizes(trial, algorithm, scale);
    ledger_open(&trial->ledger);
    wl_collective_calls_init(&trial->calls, workload, selection, trial->seats, NULL);
    play(trial);
    g_assert_cmpuint(g_hash_table_size(trial->calls.boards), ==, 0);
    wl_collective_calls_clear(&trial->calls);
    ledger_close(&trial->ledger);
}

/* Its switches add vectors, and its rules give composite algorithms stages with stages. */
static WlSystem *system_new(void)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_assert_true(wl_settings_load(settings, "ideal-100g", NULL, NULL));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    WlSystem *system = wl_system_new(settings, warnings, NULL);
    system->fabric.switches.reduces = TRUE;
    const char **rules = system->mpi.overrides;
    rules[WL_REDUCE] = "if ranks < 20: sharp; if ranks < 40: node-rabenseifner leaders=2";
    rules[WL_BCAST] = "if ranks < 20: scatter-doubling; if ranks < 40: node-pipeline segment=40";
    rules[WL_GATHER] = "if ranks < 20: linear-sync segment=4; if ranks < 40: node-k-nomial";
    rules[WL_GATHERV] = rules[WL_SCATTERV] = "if ranks < 20: binomial; if ranks < 40: node-linear";
    return system;
}

static Trial *trial_new(WlCollective collective)
{
    Trial *trial = g_new0(Trial, 1);
    trial->random = g_rand_new_with_seed(collective);
    trial->system = system_new();
    trial->ledger.collective = collective;
    for (guint32 i = 0; i < MOST_MEMBERS; i++) {
        trial->sends[i] = g_array_new(FALSE, FALSE, sizeof(Post));
        trial->receives[i] = g_array_new(FALSE, FALSE, sizeof(Post));
    }
    trial->in_switches = g_array_new(FALSE, FALSE, sizeof(Post));
    trial->due = g_array_new(FALSE, FALSE, sizeof(Post));
    return trial;
}

static void trial_free(Trial *trial)
{
    for (guint32 i = 0; i < MOST_MEMBERS; i++) {
        g_array_unref(trial->sends[i]);
        g_array_unref(trial->receives[i]);
    }
    g_array_unref(trial->in_switches);
    g_array_unref(trial->due);
    g_rand_free(trial->random);
    wl_system_free(trial->system);
    g_free(trial);
}

static WlSelection *force(const Trial *trial, const WlChoice *choice)
{
    g_autofree char *text = wl_choice_text(choice);
    g_autoptr(GError) error = NULL;
    g_test_message("%s", text);
    WlSelection *selection = wl_selection_new(trial->system, NULL, &error);
    g_assert_no_error(error);
    wl_selection_force(selection, text, 1U << trial->ledger.collective, &error);
    g_assert_no_error(error);
    return selection;
}

/* Settings that the choice does not take are refused, and stay as they were. */
static WlChoice vary(GRand *random, WlChoice choice, guint32 variant)
{
    wl_choice_set(&choice, WL_KEY_INSIDE, variant % 4, NULL);
    wl_choice_set(&choice, WL_KEY_LEADERS, variant < 4 ? 1 : draw(random, 2, 4), NULL);
    wl_choice_set(&choice, WL_KEY_RADIX, variant + 1, NULL);
    wl_choice_set(&choice, WL_KEY_WINDOW, draw(random, 0, 4), NULL);
    wl_choice_set(&choice, WL_KEY_SEGMENT, variant ? draw(random, 3, 24) : 0, NULL);
    wl_choice_set(&choice, WL_KEY_PROTOCOL, WL_FRAMING_LL + variant % 3, NULL);
    return choice;
}

static gboolean has_root(WlCollective collective)
{
    return collective >= WL_BCAST && collective <= WL_SCATTERV && collective != WL_ALLREDUCE;
}

static void try_every_size_and_root(Trial *trial, const WlChoice *choice)
{
    Ledger *ledger = &trial->ledger;
    WlSelection *selections[VARIANTS];
    for (guint32 i = 0; i < VARIANTS; i++) {
        WlChoice varied = vary(trial->random, *choice, i);
        selections[i] = force(trial, &varied);
    }
    gboolean is_rooted = has_root(ledger->collective);
    for (ledger->size = 1; ledger->size <= MOST_MEMBERS; ledger->size++) {
        for (guint32 turn = 0; turn < (is_rooted ? ledger->size : TURNS_WITHOUT_ROOT); turn++) {
            ledger->root = is_rooted ? turn : 0;
            try_call(trial, selections[draw(trial->random, 0, VARIANTS - 1)], choice->algorithm, 1);
        }
    }
    for (guint32 i = 0; i < VARIANTS; i++)
        wl_selection_free(selections[i]);
}

/* NCCL uses a second channel, or a second slice, only for tens of kilobytes. */
static void try_channels(Trial *trial, WlChoice choice)
{
    Ledger *ledger = &trial->ledger;
    for (guint32 turn = 0; turn < 24; turn++) {
        gboolean is_large = turn < 12;
        ledger->size = is_large ? 2 + turn / 4 : turn - 7;
        wl_choice_set(&choice, WL_KEY_CHANNELS, draw(trial->random, 2, is_large ? 3 : 7), NULL);
        wl_choice_set(&choice, WL_KEY_PROTOCOL, MIN(WL_FRAMING_LL + turn % 4, WL_FRAMING_SIMPLE),
                      NULL);
        wl_choice_set(&choice, WL_KEY_SEGMENT, turn % 3 ? 0 : 5000, NULL);
        g_autoptr(WlSelection) selection = force(trial, &choice);
        ledger->root = has_root(ledger->collective) ? draw(trial->random, 0, ledger->size - 1) : 0;
        try_call(trial, selection, choice.algorithm, is_large ? 20001 : 501);
    }
}

static void deliver_every_contribution(gconstpointer data)
{
    WlCollective collective = (WlCollective)GPOINTER_TO_UINT(data);
    Trial *trial = trial_new(collective);
    WlChoice choice;
    for (guint i = 0; wl_choice_at(collective, i, &choice); i++) {
        try_every_size_and_root(trial, &choice);
        if (wl_choice_takes(&choice, WL_KEY_CHANNELS))
            try_channels(trial, choice);
    }
    trial_free(trial);
}

static void read_what_they_write(void)
{
    WlChoice choice, again;
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++) {
        for (guint i = 0; wl_choice_at(collective, i, &choice); i++) {
            wl_choice_set(&choice, WL_KEY_INSIDE, WL_INSIDE_KNOMIAL, NULL);
            for (WlChoiceKey key = 0; key < WL_KEYS; key++)
                g_assert_cmpint(wl_choice_set(&choice, key, 2, NULL), ==,
                                wl_choice_takes(&choice, key));
            g_autofree char *text = wl_choice_text(&choice);
            g_assert_true(wl_choice_parse(collective, text, &again, NULL));
            g_assert_true(wl_choice_equal(&choice, &again));
        }
    }
}

static void refuse_bad_settings(void)
{
    static const char *const CASES[][2] = {
        {"pipelin", "did you mean \"pipeline\""},
        {"", "unknown"},
        {"pipeline radix=2", "it takes segment"},
        {"linear size=1", "it takes none"},
        {"node-binomial radix=3", "it takes segment, leaders, inside"},
        {"pipeline 1KiB", "write KEY=VALUE"},
        {"pipeline segment=1 segment=2", "twice"},
        {"pipeline segment=2GiB", "under 2 GiB"},
        {"k-nomial radix=1", "radix: "},
        {"node-chain radix=1 inside=k-nomial", "radix: "},
        {"node-chain radix=1 inside=release-gather", "radix: "},
        {"node-linear inside=flat", "shared"},
        {"nccl-ring channels=65", "64"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        WlChoice choice;
        g_assert_false(wl_choice_parse(WL_BCAST, CASES[i][0], &choice, &error));
        g_assert_error(error, WL_ERROR, WL_ERROR_INPUT);
        g_test_message("%s", error->message);
        g_assert_nonnull(strstr(error->message, CASES[i][1]));
    }
}

/* A throttled alltoall has two strands. */
static void stop_before_tickets_run_out(void)
{
    g_autoptr(WlWorkload) workload = wl_workload_new("trial", "test", 2);
    g_autoptr(WlSelection) selection = wl_selection_new(NULL, "throttled-linear", NULL);
    WlCollectiveCalls calls;
    wl_collective_calls_init(&calls, workload, selection, NULL, NULL);
    calls.strands.used = WL_MOST_STRANDS - 1;
    WlOp op = {.kind = WL_OP_COLLECTIVE, .collective = WL_ALLTOALL, .amount = 8};
    WlCollectiveRun run;
    wl_collective_begin(&run, &calls, 0, &op);
    g_assert_true(calls.is_full);
    g_assert_cmpint(wl_collective_advance(&run, &op), ==, WL_COLLECTIVE_WAITS);
    wl_collective_drop(&run);
    wl_collective_calls_clear(&calls);
}

void add_collective_tests(void)
{
    for (guint collective = 0; collective < WL_COLLECTIVES; collective++) {
        g_autofree char *path = g_strconcat("/collectives/deliver-every-contribution/",
                                            wl_collective_name(collective), NULL);
        g_test_add_data_func(path, GUINT_TO_POINTER(collective), deliver_every_contribution);
    }
    g_test_add_func("/collectives/choices-read-what-they-write", read_what_they_write);
    g_test_add_func("/collectives/choices-refuse-bad-settings", refuse_bad_settings);
    g_test_add_func("/collectives/stop-before-tickets-run-out", stop_before_tickets_run_out);
}

/* Uses libwirelag through its header alone. Each command prints what test_library.py checks. */
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wirelag.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static WirelagError *error;

static void print_error(void)
{
    printf("%d %s\n", wirelag_error_code(error), wirelag_error_message(error));
    wirelag_error_free(error);
    error = NULL;
}

/* Prints the JSON or the error, and frees the handles. */
static void simulate(WirelagSystem *system, WirelagWorkload *workload, const char *const *options)
{
    WirelagResult *result = wirelag_simulate(system, workload, options, &error);
    if (!error)
        (void)fputs(wirelag_result_json(result), stdout);
    else
        print_error();
    wirelag_result_free(result);
    wirelag_workload_free(workload);
    wirelag_system_free(system);
}

/* The operands are bench or replay, its operand, a system, and options. */
static void as_command(const char *const *words)
{
    WirelagSystem *system = strchr(words[2], '=') ? wirelag_system_loggops(words[2], &error)
                                                  : wirelag_system_load(words[2], &error);
    WirelagWorkload *workload = strcmp(words[0], "replay") == 0
                                    ? wirelag_workload_read(words[1], &error)
                                    : wirelag_workload_benchmark(words[1], &error);
    simulate(system, workload, words + 3);
}

static int number(const char *const **words)
{
    const char *word = *(*words)++;
    return strcmp(word, "any") == 0 ? WIRELAG_ANY : (int)strtol(word, NULL, 10);
}

static void add_call(WirelagBuilder *builder, const char *const **words, int *request)
{
    const char *call = *(*words)++;
    int rank = number(words);
    if (strcmp(call, "compute") == 0) {
        wirelag_builder_compute(builder, rank, strtod(*(*words)++, NULL));
    } else if (strcmp(call, "wait") == 0) {
        wirelag_builder_wait(builder, rank, *request);
    } else if (strcmp(call, "waitall") == 0) {
        wirelag_builder_waitall(builder, rank);
    } else {
        int peer = number(words);
        int bytes = number(words);
        if (strcmp(call, "send") == 0)
            wirelag_builder_send(builder, rank, peer, 7, bytes);
        else if (strcmp(call, "recv") == 0)
            wirelag_builder_recv(builder, rank, peer, WIRELAG_ANY, bytes);
        else if (strcmp(call, "isend") == 0)
            *request = wirelag_builder_isend(builder, rank, peer, 7, bytes);
        else if (strcmp(call, "irecv") == 0)
            *request = wirelag_builder_irecv(builder, rank, peer, 7, bytes);
        else
            wirelag_builder_collective(builder, rank, call, peer, bytes);
    }
}

/* The operands are a system, the ranks, calls as CALL RANK [PEER] [AMOUNT], and options. */
static void build(const char *const *words)
{
    WirelagSystem *system = wirelag_system_load(*words++, &error);
    WirelagBuilder *builder = wirelag_builder_new("mine", number(&words));
    for (int request = 0; *words && **words != '-';)
        add_call(builder, &words, &request);
    simulate(system, wirelag_builder_finish(builder, &error), words);
}

/* A ring allgather. The context names a fault to commit. */
static bool ring(WirelagStep *step, void *fault)
{
    if (step->index == step->ranks - 1)
        return false;
    step->to = strcmp(fault, "peer") == 0 ? step->ranks : (step->rank + 1) % step->ranks;
    step->from = (step->rank + step->ranks - (strcmp(fault, "stuck") == 0 ? 2 : 1)) % step->ranks;
    step->send_bytes =
        wirelag_step_block(step, (step->rank + step->ranks - (int)step->index) % step->ranks);
    step->copy_bytes = step->index ? 0 : strcmp(fault, "size") == 0 ? -1 : step->send_bytes;
    return true;
}

/* The operands are a collective, the algorithm's name, its fault, and options. */
static void add(const char *const *words)
{
    WirelagSystem *system = wirelag_system_load("ib-hdr", &error);
    WirelagWorkload *workload = wirelag_workload_benchmark("allgather", &error);
    wirelag_system_add_algorithm(system, words[0], words[1], ring, (void *)words[2], &error);
    simulate(system, workload, words + 3);
}

/* The root gathers from every rank, and then sends to each, which serves any collective. The
 * context is the letter of a fault to commit. */
static bool hub(WirelagStep *step, void *context)
{
    char fault = *(const char *)context;
    int others = step->ranks - 1;
    bool is_root = step->rank == step->root;
    int64_t half = is_root ? others : 1;
    if (fault == 'e')
        return true;
    if (step->index == (fault == 'h' ? half : 2 * half))
        return false;
    int peer = is_root ? (int)(step->root + 1 + step->index % others) % step->ranks : step->root;
    WirelagStep copy = *step;
    int64_t whole = step->ranks * wirelag_step_block(&copy, 0);
    if (is_root == (step->index < half)) {
        step->from = fault == '-'               ? step->rank - 1
                     : fault == 'l' && !is_root ? WIRELAG_NOBODY
                                                : peer;
        step->no_wait = fault == 'n';
        step->reduce_bytes = fault == 'r' || fault == 'n' ? 0 : whole;
    } else {
        step->to = peer;
        step->no_wait = fault == 'n';
        *(fault == 'g' ? &step->bytes : &step->send_bytes) = fault == 's' ? 1 : whole;
    }
    return true;
}

/* The operands are a collective, the hub's fault, and options. */
static void vet(const char *const *words)
{
    WirelagSystem *system = wirelag_system_loggops("L=1000", &error);
    wirelag_system_add_algorithm(system, words[0], "hub", hub, (void *)words[1], &error);
    simulate(system, wirelag_workload_benchmark(words[0], &error), words + 2);
}

static void read_fields(const char *const *fields)
{
    WirelagSystem *system = wirelag_system_load("ideal-100g", NULL);
    WirelagWorkload *workload = wirelag_workload_benchmark("barrier", NULL);
    WirelagResult *result =
        wirelag_simulate(system, workload, OPTIONS("--pairs", "--sizes", "8"), NULL);
    wirelag_workload_free(workload);
    wirelag_system_free(system);
    for (; *fields; fields++) {
        const char *text = wirelag_result_text(result, 0, *fields);
        printf("%g %s\n", wirelag_result_number(result, 0, *fields), text ? text : "-");
    }
    printf("%zu rows, and then %g\n", wirelag_result_rows(result),
           wirelag_result_number(result, 1, "time_us"));
    for (size_t i = 0; wirelag_result_warning(result, i); i++)
        puts(wirelag_result_warning(result, i));
    wirelag_result_free(result);
}

static void pass_nulls(void)
{
    wirelag_system_load(NULL, NULL);
    WirelagSystem *system = wirelag_system_load(NULL, &error);
    print_error();
    wirelag_simulate(system, NULL, NULL, &error);
    print_error();
    wirelag_builder_compute(NULL, 0, 1);
    wirelag_builder_finish(NULL, &error);
    print_error();
    printf("%zu %d\n", wirelag_result_rows(NULL), isnan(wirelag_result_number(NULL, 0, NULL)) != 0);
}

typedef struct {
    const WirelagSystem *system;
    const WirelagWorkload *workload;
    const char *const *options;
} Shared;

static void *simulate_shared(void *data)
{
    const Shared *shared = data;
    return wirelag_simulate(shared->system, shared->workload, shared->options, NULL);
}

/* The operands are a trace and options. Prints how many threads agree with the first. */
static void share(const char *const *words)
{
    enum { THREADS = 4 };
    WirelagSystem *system = wirelag_system_load("ib-hdr", NULL);
    WirelagWorkload *workload = wirelag_workload_read(words[0], NULL);
    wirelag_system_add_algorithm(system, "allgather", "mine", ring, "", NULL);
    Shared shared = {system, workload, words + 1};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, simulate_shared, &shared);
    void *results[THREADS];
    int agree = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], &results[i]);
        agree += strcmp(wirelag_result_json(results[i]), wirelag_result_json(results[0])) == 0;
    }
    printf("%d\n", agree);
    for (int i = 0; i < THREADS; i++)
        wirelag_result_free(results[i]);
    wirelag_workload_free(workload);
    wirelag_system_free(system);
}

int main(int argc, char **argv)
{
    const char *const *words = (const char *const *)argv + 1;
    if (argc < 2)
        return 2;
    if (strcmp(*words, "locale") == 0) {
        (void)setlocale(LC_ALL, "");
        as_command(words + 1);
        (void)fprintf(stderr, "%.1f", 1.5);
    } else if (strcmp(*words, "build") == 0) {
        build(words + 1);
    } else if (strcmp(*words, "add") == 0) {
        add(words + 1);
    } else if (strcmp(*words, "vet") == 0) {
        vet(words + 1);
    } else if (strcmp(*words, "fields") == 0) {
        read_fields(words + 1);
    } else if (strcmp(*words, "nulls") == 0) {
        pass_nulls();
    } else if (strcmp(*words, "share") == 0) {
        share(words + 1);
    } else {
        as_command(words);
    }
    return 0;
}

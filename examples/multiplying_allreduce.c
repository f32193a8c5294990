/* Adds a collective algorithm from outside wirelag, and sets it against the bundled ones.
 *
 * Recursive multiplying is recursive doubling with a radix k. In each round a rank exchanges its
 * vector with k - 1 others at once, so P = k^r ranks need only r rounds. This version is for
 * such P alone.
 *
 *     cc multiplying_allreduce.c $(pkg-config --cflags --libs wirelag) -o multiplying_allreduce
 *     ./multiplying_allreduce [SYSTEM] */
#include <stdio.h>
#include <wirelag.h>

static bool multiplying(WirelagStep *step, void *context)
{
    int radix = *(const int *)context;
    int turn = (int)(step->index % (radix - 1)) + 1;
    int stride = 1;
    for (int64_t round = step->index / (radix - 1); round > 0; round--)
        stride *= radix;
    if (stride >= step->ranks)
        return false;

    /* A round's partners differ in one digit of their ranks. */
    int digit = step->rank / stride % radix;
    step->to = step->rank + ((digit + turn) % radix - digit) * stride;
    step->from = step->rank + ((digit + radix - turn) % radix - digit) * stride;
    step->send_bytes = step->bytes;
    step->copy_bytes = step->index == 0 ? step->bytes : 0;
    if (turn < radix - 1)
        step->no_wait = true;
    else
        step->reduce_bytes = (radix - 1) * step->bytes;
    return true;
}

int main(int argc, char **argv)
{
    WirelagError *error = NULL;
    WirelagSystem *system = argc > 1 ? wirelag_system_load(argv[1], &error)
                                     : wirelag_system_loggops("L=2500,o=100,g=0,G=0", &error);
    int radix = 4;
    wirelag_system_add_algorithm(system, "allreduce", "multiplying", multiplying, &radix, &error);
    WirelagWorkload *workload = wirelag_workload_benchmark("allreduce", &error);

    const char *options[] = {"--nodes=16,64", "--sizes=8",
                             "--algorithm=recursive-doubling,multiplying", NULL};
    WirelagResult *result = wirelag_simulate(system, workload, options, &error);
    for (size_t row = 0; row < wirelag_result_rows(result); row++)
        printf("%3.0f ranks  %-18s  %6.3f us\n", wirelag_result_number(result, row, "ranks"),
               wirelag_result_text(result, row, "algorithm"),
               wirelag_result_number(result, row, "time_us"));
    for (size_t i = 0; wirelag_result_warning(result, i); i++)
        (void)fprintf(stderr, "warning: %s\n", wirelag_result_warning(result, i));
    if (error)
        (void)fprintf(stderr, "%s\n", wirelag_error_message(error));

    int status = wirelag_error_code(error);
    wirelag_error_free(error);
    wirelag_result_free(result);
    wirelag_workload_free(workload);
    wirelag_system_free(system);
    return status;
}

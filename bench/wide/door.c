/* Times the C library for the wide table; doors.py describes its arguments and input. */
#include <dphist.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NPY_HEADER = 128, MAX_AXES = 4 };

static int64_t *counts, *ends;
static size_t shape[MAX_AXES], axes, cells = 1, ranges;
static double *noisy, *answers;
static dphist_handle last;

static int64_t *load(const char *path, size_t n) {
    int64_t *values = malloc(n * sizeof *values);
    FILE *file = fopen(path, "rb");
    if (!values || !file || fseek(file, NPY_HEADER, SEEK_SET) || fread(values, sizeof *values, n, file) != n) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return values;
}

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static int perform(const char *work, const char *job, const char *path) {
    if (!strcmp(work, "release")) {
        dphist_free(last);
        return dphist_release_counts(job, counts, shape, axes, noisy, cells, 0, &last);
    }
    if (!strcmp(work, "marginals")) {
        dphist_free(last);
        return dphist_marginals(job, NULL, 0, &last);
    }
    if (!strcmp(work, "save")) return dphist_save(last, path, 0);
    if (!strcmp(work, "plot")) return dphist_plot(last, path, 0);
    const int64_t *hi = ends + ranges * axes;
    const size_t n = strtoull(strrchr(path, '/') + 1, NULL, 10);
    if (!strcmp(work, "sums")) return dphist_sum_ranges(last, ends, hi, n, answers, NULL, NULL, 0);
    if (!strcmp(work, "intervals")) return dphist_sum_ranges(last, ends, hi, n, answers, answers + n, answers + 2 * n, 0);

    dphist_handle made;
    const dphist_data array = {.counts = counts, .shape = shape, .axes = axes};
    int status = !strcmp(work, "series")   ? dphist_stream_run(job, &array, 0, &made)
                 : !strcmp(work, "rows")   ? dphist_release(job, NULL, 0, &made)
                 : !strcmp(work, "ask")    ? dphist_ask(last, job, 0, &made)
                 : !strcmp(work, "sample") ? dphist_sample(last, (int64_t)cells, NULL, 0, &made)
                                           : dphist_load(path, 0, &made);
    if (!status && !strcmp(work, "sample")) status = dphist_save(made, path, 0);
    return status ? status : dphist_free(made);
}

int main(int argc, char **argv) {
    ranges = strtoull(argv[3], NULL, 10);
    for (int i = 4; i < argc && axes < MAX_AXES; i++) cells *= shape[axes++] = strtoull(argv[i], NULL, 10);
    counts = load(argv[1], cells);
    ends = load(argv[2], 2 * ranges * axes);
    noisy = malloc(cells * sizeof *noisy);
    answers = malloc(3 * ranges * sizeof *answers);

    for (char line[1 << 14]; fgets(line, sizeof line, stdin);) {
        const char *work = strtok(line, "\t"), *job = strtok(NULL, "\t"), *path = strtok(NULL, "\n");
        int64_t least = INT64_MAX;
        for (int64_t spent = 0; spent < 30000000;) {
            int64_t start = now();
            if (perform(work, job, path)) {
                fprintf(stderr, "%s\n", dphist_error());
                return 1;
            }
            int64_t took = now() - start;
            least = took < least ? took : least;
            spent += took;
        }
        printf("%lld\n", (long long)least);
        fflush(stdout);
    }
}

/* The matrix of `nvidia-smi topo -m`. It gives distances, from which the PCIe switches are rebuilt:
 * devices that are PIX apart share a switch, and those that are PXB apart a switch above that. */
#include <string.h>

#include "base/error.h"
#include "import/machine/readers.h"

enum { MOST_DEVICES = 128, MOST_PROCESSORS = 8192, MOST_DIRECT_LINKS = 18 };

typedef enum { SELF, PIX, PXB, PHB, NODE, SYS, LINKED } Distance;

typedef struct {
    WlDescription *description;
    guint count;
    WlDevice *devices[MOST_DEVICES];
    guint8 distances[MOST_DEVICES][MOST_DEVICES];
    guint8 links[MOST_DEVICES][MOST_DEVICES];
    guint columns[MOST_DEVICES];
    const char *affinities[MOST_DEVICES];
} Matrix;

static GStrv split_words(const char *line)
{
    g_auto(GStrv) parts = g_strsplit_set(line, " \t", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

/* Old drivers write SOC for SYS. */
static gboolean read_cell(const char *word, guint8 *distance, guint8 *links)
{
    static const char *const words[] = {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"};
    guint64 number = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i]) == 0) {
            *distance = (guint8)MIN(i, SYS);
            return TRUE;
        }
    }
    if (g_ascii_strncasecmp(word, "NV", 2) != 0 ||
        !g_ascii_string_to_unsigned(word + 2, 10, 1, G_MAXUINT8, &number, NULL))
        return FALSE;
    *distance = LINKED;
    *links = (guint8)number;
    return TRUE;
}

void wl_guess_cores(WlDescription *description, const guint8 *is_in, guint32 count)
{
    guint32 starts[2] = {0};
    guint32 lengths[2] = {0};
    guint32 runs = 0;
    guint32 end = 0;
    for (guint32 i = 0; i < count; i++) {
        if (!is_in[i])
            continue;
        if ((!i || !is_in[i - 1]) && runs++ < 2)
            starts[runs - 1] = i;
        if (runs <= 2)
            lengths[runs - 1]++;
        end = i + 1;
    }
    /* Linux numbers every core's first thread, and then every core's second. */
    gboolean has_two_threads = runs == 2 && lengths[0] == lengths[1];
    description->cores = MAX(description->cores, has_two_threads ? starts[1] - starts[0] : end);
    description->cores_are_guessed = TRUE;
}

static void read_affinity(WlDescription *description, const char *list)
{
    guint8 is_in[MOST_PROCESSORS] = {0};
    g_auto(GStrv) ranges = g_strsplit(list, ",", MOST_PROCESSORS);
    for (char **range = ranges; *range; range++) {
        guint32 first = wl_leading_count(*range, 10);
        guint32 last = strchr(*range, '-') ? wl_leading_count(strchr(*range, '-') + 1, 10) : first;
        if (first <= last && last < MOST_PROCESSORS)
            memset(is_in + first, 1, last - first + 1);
    }
    wl_guess_cores(description, is_in, MOST_PROCESSORS);
}

/* Without a NUMA column, each new set of processors is a new place. */
static void read_place(Matrix *matrix, guint row, char **rest)
{
    WlDescription *description = matrix->description;
    if (!rest[0] || !g_ascii_isdigit(rest[0][0]))
        return;
    read_affinity(description, rest[0]);
    matrix->affinities[row] = wl_keep(description, "%s", rest[0]);
    guint32 place = description->places;
    for (guint i = 0; i < row; i++)
        if (matrix->affinities[i] == matrix->affinities[row])
            place = matrix->devices[i]->place;
    if (rest[1] && g_ascii_isdigit(rest[1][0]))
        place = MIN(wl_leading_count(rest[1], 10), MOST_PROCESSORS);
    matrix->devices[row]->place = place;
    description->places = MAX(description->places, place + 1);
}

/* Returns whether the line is the matrix's next row. */
static gboolean read_row(Matrix *matrix, const char *line, guint32 number)
{
    g_auto(GStrv) words = split_words(line);
    guint row = matrix->count;
    guint cells = 0;
    while (words[0] && cells < MOST_DEVICES && words[cells + 1] &&
           read_cell(words[cells + 1], &matrix->distances[row][cells], &matrix->links[row][cells]))
        cells++;
    gboolean is_gpu = words[0] && g_ascii_strncasecmp(words[0], "GPU", 3) == 0;
    if (!cells && !(is_gpu && wl_leading_count(words[0] + 3, 10) == row))
        return FALSE;
    WlDevice *device = wl_device_add(matrix->description,
                                     is_gpu ? WL_DEVICE_ACCELERATOR : WL_DEVICE_ADAPTER, number);
    wl_device_set_rdma_name(device, wl_keep(matrix->description, "%s", words[0]));
    wl_count(matrix->description, is_gpu ? "gpus" : "nics", 1);
    matrix->devices[matrix->count++] = device;
    matrix->columns[row] = cells;
    read_place(matrix, row, words + cells + 1);
    return TRUE;
}

static void read_legend(Matrix *matrix, const char *line)
{
    g_auto(GStrv) parts = wl_capture(matrix->description, "^(NIC\\d+):\\s*(\\S+)$", line);
    for (guint i = 0; parts && i < matrix->count; i++)
        if (strcmp(matrix->devices[i]->name, parts[1]) == 0)
            wl_device_set_rdma_name(matrix->devices[i],
                                    wl_keep(matrix->description, "%s", parts[2]));
}

/* Numbers each device by the first that steps of at most that distance lead to. */
static void find_groups(const Matrix *matrix, Distance most, guint *groups)
{
    for (guint i = 0; i < matrix->count; i++)
        groups[i] = i;
    for (guint pair = 0; pair < matrix->count * matrix->count; pair++) {
        guint one = groups[pair / matrix->count];
        guint other = groups[pair % matrix->count];
        if (one == other || matrix->distances[pair / matrix->count][pair % matrix->count] > most)
            continue;
        for (guint i = 0; i < matrix->count; i++)
            if (groups[i] == MAX(one, other))
                groups[i] = MIN(one, other);
    }
}

static void add_switches(Matrix *matrix, Distance distance)
{
    guint groups[MOST_DEVICES] = {0};
    WlDevice *switches[MOST_DEVICES] = {NULL};
    find_groups(matrix, distance, groups);
    for (guint i = 0; i < matrix->count; i++) {
        WlDevice *device = matrix->devices[i];
        if (!switches[groups[i]]) {
            switches[groups[i]] = wl_device_add(matrix->description, WL_DEVICE_SWITCH, 0);
            switches[groups[i]]->above = device->above;
            switches[groups[i]]->origin = device->origin;
        }
        device->above = switches[groups[i]];
    }
}

static void place_adapters(Matrix *matrix)
{
    guint8 nearest[MOST_DEVICES];
    guint8 nearest_of_all = LINKED;
    memset(nearest, LINKED, sizeof nearest);
    for (guint i = 0; i < matrix->count; i++) {
        WlDevice *adapter = matrix->devices[i];
        for (guint j = 0; adapter->kind == WL_DEVICE_ADAPTER && j < matrix->count; j++) {
            const WlDevice *gpu = matrix->devices[j];
            if (gpu->kind != WL_DEVICE_ACCELERATOR || matrix->distances[i][j] >= nearest[i])
                continue;
            nearest[i] = matrix->distances[i][j];
            nearest_of_all = MIN(nearest_of_all, nearest[i]);
            adapter->place = nearest[i] < SYS ? gpu->place : WL_NO_PLACE;
        }
    }
    for (guint i = 0; i < matrix->count; i++) {
        WlDevice *device = matrix->devices[i];
        if (device->kind != WL_DEVICE_ADAPTER)
            continue;
        device->is_aside = nearest_of_all <= PXB && nearest[i] > PXB;
        /* Every GPU is on one NUMA node, and this adapter on another. */
        if (nearest[i] == SYS && matrix->description->places == 1)
            device->place = 1;
    }
    for (guint i = 0; i < matrix->count; i++)
        if (matrix->devices[i]->place != WL_NO_PLACE)
            matrix->description->places =
                MAX(matrix->description->places, matrix->devices[i]->place + 1);
}

/* Behind NVSwitch, each pair shows all of a GPU's links. No GPU has enough to give each peer that
 * many of its own. */
static void read_peers(const Matrix *matrix)
{
    WlDescription *description = matrix->description;
    wl_peers_add(description, (WlSeenPeers){0});
    for (guint i = 0; i < matrix->count; i++) {
        guint32 total = 0;
        guint32 most = 0;
        for (guint j = 0; j < matrix->count; j++) {
            total += matrix->links[i][j];
            most = MAX(most, matrix->links[i][j]);
        }
        WlDevice *device = matrix->devices[i];
        gboolean is_switched = total > MOST_DIRECT_LINKS;
        if (total)
            device->family = wl_keep(description, "nvlink%u", is_switched ? most : total);
        if (is_switched)
            wl_peers_add(description, (WlSeenPeers){WL_PEER_SWITCH, device, .links = most});
        for (guint j = i + 1; !is_switched && j < matrix->count; j++)
            if (matrix->links[i][j])
                wl_peers_add(description, (WlSeenPeers){WL_PEER_DIRECT, device, matrix->devices[j],
                                                        .links = matrix->links[i][j]});
    }
}

static gboolean check_shape(const Matrix *matrix, GError **error)
{
    for (guint i = 0; i < matrix->count; i++)
        if (matrix->columns[i] != matrix->count || matrix->distances[i][i] != SELF)
            return wl_refuse(
                error,
                "%s: this row has %u cells of X, NV#, PIX, PXB, PHB, NODE or SYS, and "
                "the matrix %u rows; give the whole output of nvidia-smi topo -m, with "
                "no line wrapped",
                matrix->devices[i]->origin, matrix->columns[i], matrix->count);
    return matrix->count ||
           wl_refuse(error, "%s: has no row for GPU0; give the output of nvidia-smi topo -m",
                     matrix->description->path);
}

gboolean wl_nvidia_smi_read(WlDescription *description, char **lines, GError **error)
{
    g_autofree Matrix *matrix = g_new0(Matrix, 1);
    matrix->description = description;
    gboolean is_over = FALSE;
    for (guint32 i = 0; lines[i]; i++) {
        g_auto(GStrv) first = wl_capture(description, "^" WL_MATRIX_START, lines[i]);
        if (first && matrix->count) {
            wl_find(description->findings, WL_LEFT_OUT, "the matrices of %s from line %u on",
                    description->path, i + 1);
            break;
        }
        if (!is_over && *lines[i] && (first || matrix->count))
            is_over = !read_row(matrix, lines[i], i + 1) || matrix->count == MOST_DEVICES;
        read_legend(matrix, lines[i]);
    }
    if (!check_shape(matrix, error))
        return FALSE;
    place_adapters(matrix);
    add_switches(matrix, PXB);
    add_switches(matrix, PIX);
    read_peers(matrix);
    description->detail = WL_DETAIL_MATRIX;
    return TRUE;
}

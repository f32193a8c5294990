/* Tells the formats apart by their content. A text file may hold the output of several tools. */
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/text.h"
#include "import/machine/machine.h"
#include "import/machine/readers.h"

#define LINE "^ *+"
#define SLURM_SIGN LINE "(Switch|Block|Ring)Name *+="

static const struct {
    const char *root, *name;
    WlXmlReader *read;
} XML_FORMATS[] = {
    {"topology", "hwloc XML", wl_hwloc_read},
    {"system", "NCCL topology", wl_nccl_topology_read},
    {"platform", "SimGrid platform", wl_simgrid_platform_read},
};

static const struct {
    const char *sign, *name;
    WlTextReader *read;
} TEXT_FORMATS[] = {
    {LINE WL_MATRIX_START, "nvidia-smi topo", wl_nvidia_smi_read},
    {LINE "CA:? '[^'\\n]++'", "ibstat", wl_ibstat_read},
    {LINE "Infiniband device '", "ibstatus", wl_ibstatus_read},
    {LINE "hca_id:", "ibv_devinfo", wl_ibv_devinfo_read},
    {LINE "# ++Transport: ", "ucx_info", wl_ucx_info_read},
    {LINE "([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7] [^:\\n]{3,80}: ", "lspci",
     wl_lspci_read},
    {LINE "((Switch|Ca|Hca) ++\\d++ ++\"|(CA|SW)( ++\\d++){2} ++0x)", "ibnetdiscover",
     wl_ibnetdiscover_read},
    {SLURM_SIGN, "Slurm topology", wl_slurm_topology_read}, /* last: see keep_slurm_lines() */
};

/* Line by line, since a search of the whole text can take time in the square of its length. */
static gboolean has_sign(const char *text, const char *sign)
{
    g_autoptr(GRegex) regex = g_regex_new(sign, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (const char *line = text; *line; line += *line != '\0') {
        gsize length = strcspn(line, "\n");
        if (length && g_regex_match_full(regex, line, (gssize)MIN(length, 200), 0, 0, NULL, NULL))
            return TRUE;
        line += length;
    }
    return FALSE;
}

static gboolean has_any_sign(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TEXT_FORMATS); i++)
        if (has_sign(text, TEXT_FORMATS[i].sign))
            return TRUE;
    return FALSE;
}

static gboolean is_xml(const char *text)
{
    text += strspn(text, " \t\n");
    return text[0] == '<' && (text[1] == '?' || text[1] == '!' || g_ascii_isalpha(text[1]));
}

/* A mistyped line of Slurm's counts, but not a banner's "Resources: nodes=2" or SLURM_NNODES=2. */
static gboolean starts_description(const char *line)
{
    return has_sign(line, "^(?!.*: ).* (Nodes|Switches)=|^(Nodes|Switches)=.*[a-z]") ||
           has_any_sign(line);
}

/* nvidia-smi underlines its header even in a file, and pasting can lose the escape character. */
static char *read_text(const char *path, GError **error)
{
    char *text = wl_lines_read_all(path, WL_DESCRIPTION_LIMIT, error);
    if (!text || is_xml(text))
        return text;
    char *out = text;
    for (const char *at = g_strdelimit(text, "\t", ' '); *at;) {
        gsize escape = *at == '\033' ? 1 : strncmp(at, "^[[", 3) == 0 ? 2 : 0;
        const char *code = at + escape;
        gsize digits = *code == '[' ? strspn(code + 1, "0123456789;") : 0;
        if (*code == '[' && code[digits + 1] == 'm' && (escape || digits == 1))
            at = code + digits + 2;
        else
            *out++ = *at++;
    }
    *out = '\0';
    /* The other readers pass over the lines that they do not know. */
    if (has_sign(text, SLURM_SIGN))
        wl_banner_blank(text, (gsize)(out - text), starts_description);
    else if (strchr(text, '<') && !has_any_sign(text))
        wl_banner_blank(text, (gsize)(out - text), is_xml);
    return text;
}

static WlDescription *add(GPtrArray *descriptions, const char *path, const char *format,
                          GPtrArray *findings)
{
    WlDescription *description = wl_description_new(path, format, findings);
    g_ptr_array_add(descriptions, description);
    return description;
}

/* Slurm's reader refuses the lines that it does not know, such as another tool's. */
static void keep_slurm_lines(char **lines)
{
    for (gboolean goes_on = FALSE; *lines; lines++) {
        if (!goes_on && !(wl_text_find(*lines, "Name") && has_sign(*lines, SLURM_SIGN)) &&
            !wl_text_starts(*lines, "Include "))
            **lines = '\0';
        goes_on = g_str_has_suffix(*lines, "\\");
    }
}

static gboolean read_xml(const char *path, const char *text, GPtrArray *descriptions,
                         GPtrArray *findings, GError **error)
{
    g_autoptr(WlXml) root = wl_xml_parse(path, text, error);
    if (!root)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(XML_FORMATS); i++)
        if (wl_xml_is(root, XML_FORMATS[i].root))
            return XML_FORMATS[i].read(add(descriptions, path, XML_FORMATS[i].name, findings), root,
                                       error);
    return wl_refuse(
        error,
        "%s:%u: <%.40s> describes no machine; give hwloc's <topology>, NCCL's <system> "
        "or SimGrid's <platform>",
        path, root->line, root->name);
}

gboolean wl_describe_file(const char *path, GPtrArray *descriptions, GPtrArray *findings,
                          GError **error)
{
    g_autofree char *text = read_text(path, error);
    if (!text)
        return FALSE;
    if (is_xml(text))
        return read_xml(path, text, descriptions, findings, error);
    guint before = descriptions->len;
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    for (gsize i = 0; i < G_N_ELEMENTS(TEXT_FORMATS); i++) {
        if (!has_sign(text, TEXT_FORMATS[i].sign))
            continue;
        if (TEXT_FORMATS[i].read == wl_slurm_topology_read && descriptions->len > before)
            keep_slurm_lines(lines);
        if (!TEXT_FORMATS[i].read(add(descriptions, path, TEXT_FORMATS[i].name, findings), lines,
                                  error))
            return FALSE;
    }
    return descriptions->len > before ||
           wl_refuse(error,
                     "%s: is not a machine description; give the output of lstopo --of xml, "
                     "nvidia-smi topo -m, ibstat, ibstatus, ibv_devinfo -v, ucx_info -d, lspci -vv "
                     "or ibnetdiscover, or an NCCL topology, a topology.conf or a SimGrid platform",
                     path);
}

gboolean wl_is_machine_description(const char *path)
{
    if (g_str_has_suffix(path, ".cfg") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FALSE;
    g_autofree char *text = read_text(path, NULL);
    return text && (is_xml(text) || has_any_sign(text));
}

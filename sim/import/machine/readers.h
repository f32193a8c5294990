/* A reader for each format. Each fills a description, or refuses with the file and line. */
#pragma once
#include "import/machine/description.h"
#include "import/machine/xml.h"

/* How much a tool knows of a node's layout. */
enum { WL_DETAIL_PORTS, WL_DETAIL_MATRIX, WL_DETAIL_NCCL, WL_DETAIL_LSPCI, WL_DETAIL_HWLOC };

/* The first row of `nvidia-smi topo -m`, and not of the like matrix of `topo -p2p`. */
#define WL_MATRIX_START "GPU0 ++X\\b(?! ++(OK|[CGT]?NS|DR|U)\\b)"

/* Lines have no terminal codes, no tabs, and no spaces at either end. */
typedef gboolean WlTextReader(WlDescription *description, char **lines, GError **error);
typedef gboolean WlXmlReader(WlDescription *description, const WlXml *root, GError **error);

WlXmlReader wl_hwloc_read, wl_nccl_topology_read, wl_simgrid_platform_read;
WlTextReader wl_nvidia_smi_read, wl_ibstat_read, wl_ibstatus_read, wl_ibv_devinfo_read,
    wl_ucx_info_read, wl_lspci_read, wl_ibnetdiscover_read, wl_slurm_topology_read;

/* Adds a description for each tool whose output is in the file, and refuses a file with none. */
gboolean wl_describe_file(const char *path, GPtrArray *descriptions, GPtrArray *findings,
                          GError **error);

/* The same from hwloc and Linux's /sys. */
gboolean wl_describe_this_machine(GPtrArray *descriptions, GPtrArray *findings, GError **error);

/* Guesses a node's cores from one of its sets of logical processors, given as a flag for each. */
void wl_guess_cores(WlDescription *description, const guint8 *is_in, guint32 count);

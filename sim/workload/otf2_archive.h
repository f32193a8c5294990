/* Reads an OTF2 archive with the OTF2 library, one location at a time. A build without that library
 * leaves out every otf2_*.c. */
#pragma once
#include "workload/trace.h"

WlWorkload *wl_otf2_archive_read(const char *anchor, GError **error);

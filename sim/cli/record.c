#include "cli/command.h"

const WlCommand wl_record_command = {"record", "", 0, 0, 0, NULL, "", "", NULL};

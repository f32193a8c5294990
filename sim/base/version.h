/* The release. The Makefile reads it from here too. */
#pragma once

#define WL_VERSION "0.1.0"

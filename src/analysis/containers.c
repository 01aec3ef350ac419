#define STB_DS_IMPLEMENTATION
#include "analysis/containers.h"

#ifndef TW_COMMON_VERSION_H
#define TW_COMMON_VERSION_H

#define TW_VERSION "0.1.0"

#endif

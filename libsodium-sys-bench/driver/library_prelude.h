/* Included before each file of the library: its working memory comes from the driver. */
#include <stdlib.h>

#include "driver.h"

#define malloc(size) driver_malloc(size)
#define calloc(count, size) driver_calloc(count, size)
#define posix_memalign(pointer, alignment, size) driver_posix_memalign(pointer, alignment, size)
#define free(pointer) driver_free(pointer)

/* Stands in for libnvidia-ml.so.1. GPU 0 supports everything, GPU 1 nothing, and GPU 2 is lost. */

#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, GPU_IS_LOST = 15 };
enum { CLOCK_SM = 1, CLOCK_MEM = 2, TEMPERATURE_GPU = 0 };

typedef const int *Gpu;
typedef struct { unsigned gpu, memory; } Utilization;
typedef struct { unsigned version; unsigned long long total, reserved, free, used; } Memory;

static const int STATUS[] = {SUCCESS, NOT_SUPPORTED, GPU_IS_LOST};

int nvmlInit_v2(void) { return SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = atoi(getenv("GPUS")); return SUCCESS; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu *gpu) {
    *gpu = &STATUS[index];
    return **gpu == GPU_IS_LOST ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetUUID(Gpu gpu, char *uuid, unsigned size) { strncpy(uuid, "GPU-a1", size); return *gpu; }
int nvmlDeviceGetUtilizationRates(Gpu gpu, Utilization *rates) { *rates = (Utilization){97, 41}; return *gpu; }
int nvmlDeviceGetPowerUsage(Gpu gpu, unsigned *milliwatts) { *milliwatts = 612250; return *gpu; }
int nvmlDeviceGetEnforcedPowerLimit(Gpu gpu, unsigned *milliwatts) { *milliwatts = 700000; return *gpu; }
int nvmlDeviceGetCurrentClocksThrottleReasons(Gpu gpu, unsigned long long *mask) { *mask = 0x24; return *gpu; }

int nvmlDeviceGetMemoryInfo_v2(Gpu gpu, Memory *memory) {
    *memory = (Memory){memory->version, 143771ULL << 20, 771ULL << 20, 23000ULL << 20, 120000ULL << 20};
    return *gpu;
}

int nvmlDeviceGetClockInfo(Gpu gpu, int clock, unsigned *mhz) {
    *mhz = clock == CLOCK_SM ? 1980 : 3201;
    return clock == CLOCK_SM || clock == CLOCK_MEM ? *gpu : INVALID_ARGUMENT;
}

int nvmlDeviceGetTemperature(Gpu gpu, int sensor, unsigned *celsius) {
    *celsius = 66;
    return sensor == TEMPERATURE_GPU ? *gpu : INVALID_ARGUMENT;
}

// Stands in for NVIDIA's management library. Each answer is a variable; an unset one is an error.
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNKNOWN = 999 };

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

static int answer(const char *name, unsigned *out) {
    if (!getenv(name)) return UNKNOWN;
    *out = strtoul(getenv(name), NULL, 10);
    return SUCCESS;
}

int nvmlInit_v2(void) { return getenv("INIT") ? atoi(getenv("INIT")) : SUCCESS; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlDeviceGetCount_v2(unsigned *count) { return answer("COUNT", count); }
int nvmlSystemGetCudaDriverVersion_v2(unsigned *version) { return answer("CUDA", version); }
int nvmlDeviceGetArchitecture(void *device, unsigned *family) { return answer("FAMILY", family); }

int nvmlSystemGetDriverVersion(char *text, unsigned room) {
    strncpy(text, "CANARY \xff", room);
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    static int only;
    *device = &only;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(void *device, struct memory *memory) {
    if (!getenv("BYTES")) return UNKNOWN;
    memory->total = strtoull(getenv("BYTES"), NULL, 10);
    return SUCCESS;
}

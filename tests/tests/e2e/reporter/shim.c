// Preloaded into a host: a name server that asks nobody, and a limit on threads.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (write(1, "lookup\n", 7) < 0) abort();
    while (strcmp(name, "stalls.test") == 0) pause();
    return strcmp(name, "usage.test") == 0 ? real("127.0.0.1", service, hints, found) : EAI_NONAME;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
                   void *argument) {
    static int started;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    const char *most = getenv("THREADS");
    if (most && started++ >= atoi(most)) {
        if (write(1, "refused\n", 8) < 0) abort();
        return EAGAIN;
    }
    return real(thread, options, run, argument);
}

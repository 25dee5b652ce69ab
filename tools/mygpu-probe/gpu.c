/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs probes on the GPU. A fault ends a process's use of CUDA, and only its
 * death stops a kernel that hangs, so a child does the work.
 */

#include "gpu.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/os_time.h"

#include "probe.h"

#define START_TIMEOUT_MS 60000

/* Keeps other probes' code out of reach, however far the GPU fetches ahead. */
#define CODE_PADDING 16384

static struct {
   pid_t pid;
   /* Probes go one way, and a byte comes back for each that has run. */
   FILE *socket;
   /* What the child writes to stderr. */
   int log;

   struct {
      uint32_t memory[MEMORY_SIZE / 4];
      char description[200];
   } * shared;
} child;

struct mygpu_device *
open_gpu(void)
{
   struct mygpu_device *dev = mygpu_device_open_default();
   if (!dev)
      die("there is no GPU");
   return dev;
}

struct mygpu_mem *
allocate(struct mygpu_device *dev, enum mygpu_heap heap, uint64_t size)
{
   struct mygpu_mem *mem = mygpu_mem_create(dev, heap, size);
   if (!mem)
      die("the GPU gives no memory");
   return mem;
}

struct mygpu_queue *
create_queue(struct mygpu_device *dev)
{
   struct mygpu_queue *queue = mygpu_queue_create(dev);
   if (!queue)
      die("the GPU gives no queue");
   return queue;
}

void
finish_work(struct mygpu_device *dev, struct mygpu_queue *queue)
{
   mygpu_point_wait(dev, mygpu_queue_submit(queue), OS_TIMEOUT_INFINITE);
   if (mygpu_device_is_lost(dev))
      die("the GPU was lost");
}

static uint64_t
upload(struct mygpu_device *dev, const struct mygpu_binary *binary,
       size_t padding)
{
   if (!binary->code)
      return 0;

   const size_t size = binary->info.code_size;
   void *padded = calloc(1, size + padding);
   const uint64_t va =
      padded ? mygpu_code_upload(dev, memcpy(padded, binary->code, size),
                                 size + padding)
             : 0;

   if (!va)
      die("there is no room for code");
   free(padded);
   return va;
}

static void
run_earlier_code(struct mygpu_device *dev, const struct probe *probe)
{
   const struct mygpu_launch launch = {
      .code = upload(dev, &probe->earlier, 0),
      .registers = probe->earlier.info.registers,
      .grid = {probe->code.blocks, 1, 1},
      .block = {probe->code.threads, 1, 1},
   };
   struct mygpu_queue *queue = create_queue(dev);

   mygpu_queue_launch(queue, &launch);
   finish_work(dev, queue);
   mygpu_queue_destroy(queue);
}

static void
run(struct mygpu_device *dev, const struct probe *probe, struct mygpu_mem *host,
    struct mygpu_mem *device)
{
   const struct compiled *code = &probe->code;
   const struct mygpu_shader_info *kernel = &code->kernel.info,
                                  *function = &code->function.info;

   if (probe->earlier.code)
      run_earlier_code(dev, probe);

   struct mygpu_mem *scratch =
      allocate(dev, MYGPU_HEAP_DEVICE, total_scratch_size(code));
   struct parameters parameters = {.memory = device->va};
   const struct mygpu_launch launch = {
      .code = upload(dev, &code->kernel, CODE_PADDING),
      .registers = MAX2(kernel->registers, function->registers),
      .shared_size = kernel->shared_size,
      .grid = {code->blocks, 1, 1},
      .block = {code->threads, 1, 1},
      .scratch = scratch->va,
      .scratch_size = kernel->scratch_size + function->scratch_size,
      .params = &parameters,
      .params_size = sizeof(parameters),
   };

   parameters.function = upload(dev, &code->function, CODE_PADDING);
   probe_inputs(probe, parameters.words, host->map);

   struct mygpu_queue *queue = create_queue(dev);
   mygpu_queue_copy(queue, device->va, host->va, MEMORY_SIZE);
   mygpu_queue_launch(queue, &launch);
   mygpu_queue_copy(queue, host->va, device->va, MEMORY_SIZE);
   finish_work(dev, queue);
   mygpu_queue_destroy(queue);

   memcpy(child.shared->memory, host->map, MEMORY_SIZE);
   mygpu_mem_reference(&scratch, NULL);
}

static _Noreturn void
serve(int socket)
{
   prctl(PR_SET_PDEATHSIG, SIGKILL);
   dup2(child.log, STDERR_FILENO);

   FILE *probes = fdopen(socket, "r");
   struct mygpu_device *dev = open_gpu();
   struct mygpu_mem *host = allocate(dev, MYGPU_HEAP_HOST, MEMORY_SIZE);
   struct mygpu_mem *device = allocate(dev, MYGPU_HEAP_DEVICE, MEMORY_SIZE);
   const struct mygpu_device_info *info = mygpu_device_info(dev);
   struct probe probe;

   snprintf(child.shared->description, sizeof(child.shared->description),
            "%s, %u SMs", info->name, info->sm_count);

   while (write(socket, "", 1) == 1 &&
          probe_read(probes, &probe, &(struct outcome){0})) {
      run(dev, &probe, host, device);
      probe_free(&probe);
   }
   _exit(EXIT_SUCCESS);
}

void
stop_gpu(void)
{
   if (!child.pid)
      return;

   kill(child.pid, SIGKILL);
   waitpid(child.pid, NULL, 0);
   fclose(child.socket);
   close(child.log);
   child.pid = 0;
}

/* If the child does not answer, this stops it and tells why. */
static struct outcome
await_child(unsigned timeout_ms)
{
   struct pollfd answer = {fileno(child.socket), POLLIN};
   struct outcome outcome = {.status = STATUS_RAN};
   char byte;

   if (poll(&answer, 1, (int)timeout_ms) == 0)
      outcome.status = STATUS_HUNG;
   else if (read(answer.fd, &byte, 1) != 1)
      outcome.status = STATUS_FAULTED;
   else
      return outcome;

   if (pread(child.log, outcome.message, sizeof(outcome.message) - 1, 0) > 0)
      outcome.message[strcspn(outcome.message, "\n")] = '\0';
   stop_gpu();
   return outcome;
}

const char *
start_gpu(void)
{
   int sockets[2];

   if (!child.shared) {
      child.shared = mmap(NULL, sizeof(*child.shared), PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   }

   signal(SIGPIPE, SIG_IGN);
   fflush(stdout);
   child.log = memfd_create("log", 0);
   if (child.shared == MAP_FAILED || child.log < 0 ||
       socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || (child.pid = fork()) < 0)
      die("cannot start a process");

   close(sockets[!child.pid ? 0 : 1]);
   if (!child.pid)
      serve(sockets[1]);
   child.socket = fdopen(sockets[0], "w");

   const struct outcome start = await_child(START_TIMEOUT_MS);
   if (start.status != STATUS_RAN) {
      printf("fault: start: the GPU %s. %s\n",
             start.status == STATUS_HUNG ? "does not answer" : "cannot be used",
             start.message);
      exit(EXIT_FAILURE);
   }
   return child.shared->description;
}

struct outcome
run_on_gpu(const struct probe *probe)
{
   if (!child.pid)
      start_gpu();

   probe_write(child.socket, probe, &(struct outcome){0}, false);

   const struct outcome outcome = await_child(options.timeout_ms);
   return outcome.status == STATUS_RAN ? outcome_of(probe, child.shared->memory)
                                       : outcome;
}

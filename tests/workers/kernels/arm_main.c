// Runs a kernel's object file under qemu-aarch64, with no C library and one thread.
// Standard input is a file: the kernel's argument block, and then its buffers.
#define BASE 0x100000000

long benchyard_thread_pool[128] = {1};
int kernel(void *arguments);

static long call_system(long number, long a, long b, long c, long d) {
  register long x8 asm("x8") = number, x0 asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c;
  register long x3 asm("x3") = d, x4 asm("x4") = 0, x5 asm("x5") = 0;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}

void *memcpy(void *target, const void *source, unsigned long count) {
  for (unsigned long i = 0; i < count; i++) ((char *)target)[i] = ((const char *)source)[i];
  return target;
}

void *memset(void *target, int value, unsigned long count) {
  for (unsigned long i = 0; i < count; i++) ((char *)target)[i] = value;
  return target;
}

void _start(void) {
  enum { LSEEK = 62, EXIT = 93, MMAP = 222, SEEK_END = 2, READ_WRITE = 3, SHARED_FIXED = 0x11 };
  long size = call_system(LSEEK, 0, 0, SEEK_END, 0);
  int status = kernel((void *)call_system(MMAP, BASE, size, READ_WRITE, SHARED_FIXED));
  call_system(EXIT, status, 0, 0, 0);
}

#include <string.h>

#include "primes.h"

int main(int argc, char** argv) {
  const int limit = 3000000;
  const char* name = argc > 1 ? argv[1] : "";
  if (strcmp(name, "count") == 0) return count_primes(limit) != 216816;
  if (strcmp(name, "twins") == 0) return count_twins(limit) != 20932;
  if (strcmp(name, "gap") == 0) return widest_gap(limit) != 148;
  if (strcmp(name, "sum") == 0) return sum_primes(limit) != 312471072265;
  return 2;
}

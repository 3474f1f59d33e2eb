#include "primes.h"

static int is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return 0;
  }
  return number > 1;
}

long count_primes(int limit) {
  long count = 0;
  for (int number = 0; number < limit; ++number) count += is_prime(number);
  return count;
}

long count_twins(int limit) {
  long count = 0;
  for (int number = 0; number + 2 < limit; ++number)
    count += is_prime(number) && is_prime(number + 2);
  return count;
}

long widest_gap(int limit) {
  int widest = 0;
  for (int last = 2, number = 3; number < limit; ++number) {
    if (!is_prime(number)) continue;
    if (number - last > widest) widest = number - last;
    last = number;
  }
  return widest;
}

long sum_primes(int limit) {
  long sum = 0;
  for (int number = 0; number < limit; ++number) sum += is_prime(number) ? number : 0;
  return sum;
}

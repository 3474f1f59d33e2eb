// Each looks at the primes below `limit`.
#pragma once

long count_primes(int limit);
long count_twins(int limit);
long widest_gap(int limit);
long sum_primes(int limit);

// Spends its time in its own code, templates, the collector and exceptions.
import std;

int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

void main() {
  long total;
  foreach (round; 0 .. 150) {
    int[string] table;
    foreach (i; 0 .. 10_000)
      table[format("%d", i * 7919 % 10_007)] = i;
    total += table.keys.sort.map!(key => key.to!int).sum + fib(27 + round % 2);
    foreach (i; 0 .. 100)
      try
        total += "x".to!int;
      catch (ConvException)
        ++total;
  }
  writeln(total);
}

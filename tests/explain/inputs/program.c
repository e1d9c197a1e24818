void keep(int *);

void f(void) {
  int counter;
  keep(&counter);
}

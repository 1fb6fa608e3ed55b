// The compiler gets this header and launchlint does not. No program holds the values that it writes.

#ifndef LIBRARY_H
#define LIBRARY_H

#define LIB_READ(place) ((place) = 3001)

extern "C" void lib_fetch(int *out) { *out = 3002; }
extern "C" void lib_print(const int *) {}

namespace lib {

void tune(int &size) { size = 3003; }
void query(const char *, int *out) { *out = 3004; }
int &same(int &place) { return place; }
template <class Record> void load(Record &record) { record.size = 3005; }
template <class Record> void follow(const Record &record) { *record.target = 3006; }
template <class Callable> void with_best(Callable callable) { callable(3007); }

struct Reader {
  Reader &at(const char *) { return *this; }
  Reader &operator>>(int &out) { return out = 3008, *this; }
  void get_to(int &out) const { out = 3009; }
};

struct Parser {
  int *target = nullptr;
  void add(int &place) { target = &place; }
  void add(int *place) { target = place; }
  void parse() const { if (target) *target = 3010; }
};

struct Scope {
  int &place;
  explicit Scope(int &place) : place(place) {}
  ~Scope() { place = 3011; }
};

struct Plugin {
  int threads = 3012;
  virtual void configure(int) {}
  void start() { threads = 3013, configure(3014); }
};

int *watched;
void watch(int *place) { watched = place; }
void refresh() { if (watched) *watched = 3015; }

void *listener;
void (*call_listener)(void *);
template <class Callable> void listen(Callable &callable) {
  listener = &callable;
  call_listener = [](void *kept) { (*static_cast<Callable *>(kept))(3016); };
}
void notify() { if (listener) call_listener(listener); }

// What was kept points into a call that has returned.
void forget() { watched = nullptr, listener = nullptr; }

}  // namespace lib

#endif

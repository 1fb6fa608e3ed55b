//! The pieces that C++ programs are made of.
//!
//! A piece has holes: `$constant`, `$condition`, `$place` (an `int` lvalue), `$read` (a place or one of the features'
//! `values`), `$value` (a constant or a read) and `$statement`. These rules keep every mix free of undefined behaviour:
//!
//! - Places, values and conditions write nothing, so their order of evaluation does not matter.
//! - A statement raises the largest value by a constant at most, and makes none negative, so nothing overflows.
//! - Every place lives until `run` returns, and a pointer that outlives the call is set before it is next read.

pub struct Feature {
    /// Lines above `run`. Their only hole is `$constant`.
    pub definitions: &'static [&'static str],
    /// Lines at the top of `run`. They may use the features before this one.
    pub locals: &'static [&'static str],
    pub places: &'static [&'static str],
    pub values: &'static [&'static str],
    pub statements: &'static [&'static str],
}

const NOTHING: Feature = Feature { definitions: &[], locals: &[], places: &[], values: &[], statements: &[] };

pub const CONSTANTS: &[&str] =
    &["8", "16", "24", "32", "48", "64", "96", "128", "160", "192", "256", "320", "384", "512", "768", "1024", "2048"];

pub const CONDITIONS: &[&str] = &["n > $constant", "m % 2 == 0", "n < m", "$place > $constant", "$place != $place"];

pub const CONTROL_FLOW: &[&str] = &[
    "if ($condition) { $statement }",
    "if ($condition) { $statement } else { $statement }",
    "for (int i = 0; i < n % 8; i++) { $statement $statement }",
    "for (int i = 0; i < 3; i++) { $statement if ($condition) break; $statement }",
    "switch (m % 3) { case 0: { $statement } case 1: { $statement } }",
    "if ($place > 512 && n > 2) return;",
];

/// Every program has these.
pub const INTEGERS: Feature = Feature {
    locals: &["int a = $constant, b = $constant;"],
    places: &["a", "b"],
    statements: &[
        "$place = $value;",
        "$place = $constant;",
        "$place += $constant;",
        "$place /= 2;",
        "$place = n % $constant + 1;",
        "$place = $read + 1;",
    ],
    ..NOTHING
};

pub const FEATURES: &[Feature] = &[
    // Pointers, and pointers to them.
    Feature {
        locals: &["int *p = &$place, *q = &$place, **pp = &p;"],
        places: &["*p", "*q", "**pp"],
        statements: &[
            "p = &$place;",
            "q = p;",
            "pp = &q;",
            "*pp = &$place;",
            "*p = $value;",
            "**pp = $value;",
            "p = $condition ? q : &$place;",
        ],
        ..NOTHING
    },
    // References.
    Feature {
        locals: &[
            "int &r = $place, &either = $condition ? $place : $place;",
            "const int &seen = $place;",
            "auto copy = r;",
        ],
        places: &["r", "either", "copy"],
        values: &["seen"],
        statements: &["r = $value;", "either = $value;", "($condition ? $place : $place) = $value;"],
        ..NOTHING
    },
    // Parameters that may alias each other.
    Feature {
        definitions: &[
            "void put(int &to, int v) { to = v; }",
            "void both(int &x, int *y) { x = $constant; *y = $constant; x += 1; }",
            "int &larger(int &x, int &y) { return x < y ? y : x; }",
            "void by_value(int x) { x = $constant; }",
        ],
        values: &["larger($place, $place)"],
        statements: &[
            "put($place, $value);",
            "both($place, &$place);",
            "larger($place, $place) = $value;",
            "by_value($place);",
        ],
        ..NOTHING
    },
    // Nested structs and their copies.
    Feature {
        definitions: &[
            "struct Shape { int x = $constant, y = $constant; };",
            "struct Plan { Shape shape; int size = $constant; };",
            "Shape turned(Shape s) { return {s.y, s.x}; }",
        ],
        locals: &["Plan plan, spare{{$value}, $value};", "Shape *shape = &plan.shape;"],
        places: &["plan.size", "plan.shape.x", "spare.shape.x", "shape->y"],
        values: &["turned(*shape).x"],
        statements: &[
            "plan = spare;",
            "spare = Plan{};",
            "*shape = {$value, $value};",
            "shape = &spare.shape;",
            "plan.shape = turned(plan.shape);",
            "{ auto &[x, y] = *shape; x = $value; }",
        ],
    },
    // Structs that hold pointers and references.
    Feature {
        definitions: &[
            "struct View { int *at; void set(int v) const { *at = v; } };",
            "struct Link { int &to; };",
            "void fill(View v) { *v.at = $constant; }",
        ],
        locals: &["View view{&$place}, twin = view;", "Link link{$place};"],
        places: &["*view.at", "link.to"],
        statements: &["view.set($value);", "fill(twin);", "twin.at = &$place;", "view = twin;", "link.to = $value;"],
        ..NOTHING
    },
    // Arrays.
    Feature {
        locals: &["int table[3] = {$value, $value, $value}, *cursor = table;", "int *slots[] = {&$place, &$place};"],
        places: &["table[0]", "table[2]", "table[n % 3]", "cursor[1]", "*slots[m % 2]"],
        statements: &[
            "cursor = table + 1;",
            "for (int &each : table) each = $value;",
            "for (int each : table) each = $value;",
            "for (int *each : slots) *each = $value;",
            "slots[n % 2] = &$place;",
        ],
        ..NOTHING
    },
    // Member pointers and bit-fields.
    Feature {
        definitions: &["struct Packed { int rows, columns; unsigned bits : 6; };"],
        locals: &["Packed packed{$value, $value, 5};", "int Packed::*field = &Packed::rows;"],
        places: &["packed.rows", "packed.columns", "(packed.*field)"],
        values: &["int(packed.bits)"],
        statements: &[
            "field = &Packed::columns;",
            "packed.*field = $value;",
            "packed.bits = $value;",
            "packed.bits += 40;",
        ],
    },
    // Macros.
    Feature {
        definitions: &[
            "#define SIZE $constant",
            "#define SET(x, v) ((x) = (v))",
            "#define CAP(x) do { if (x > SIZE) x = SIZE; } while (0)",
            "#define TWICE(s) { s s }",
            "#define LOCAL(name) local_##name",
        ],
        locals: &["int local_size = SIZE;"],
        places: &["local_size", "LOCAL(size)"],
        values: &["SIZE"],
        statements: &["SET($place, $value);", "CAP($place);", "TWICE($place += 32;)", "SET(LOCAL(size), $value);"],
    },
    // Bases, and members that hide theirs.
    Feature {
        definitions: &[
            "struct Base { int size = $constant; void set(int v) { size = v; } int get() const { return size; } };",
            "struct Other { int extra = $constant; };",
            "struct Derived : Other, Base { int size = $constant; void set(int v) { size = v; Base::set(40); } };",
        ],
        locals: &["Derived derived;", "Base &base = derived, sliced = derived;"],
        places: &["derived.size", "derived.Base::size", "derived.extra", "base.size", "sliced.size"],
        values: &["derived.get()"],
        statements: &[
            "derived.set($value);",
            "base.set($value);",
            "base = sliced;",
            "sliced = derived;",
            "static_cast<Derived &>(base).extra = $value;",
        ],
    },
    // Virtual methods.
    Feature {
        definitions: &[
            "struct Op {",
            "  int size = width(); virtual int width() const { return $constant; }",
            "  virtual void tune(int &) {} void fit() { size = width(); }",
            "};",
            "struct Wide : Op { int width() const { return $constant; } void tune(int &x) { x = $constant; } };",
            "struct Wider : Wide { void tune(int &x) override { Wide::tune(size); x = $constant; } };",
        ],
        locals: &["Op plain; Wide wide; Wider wider;", "Op *op = $condition ? &plain : &wide;"],
        places: &["op->size", "wide.size", "wider.size"],
        values: &["op->width()", "op->Op::width()", "Op(wide).width()"],
        statements: &["op = &wider;", "op = &wide;", "op->tune($place);", "op->fit();", "wider.tune($place);"],
    },
    // Constructors and operators.
    Feature {
        definitions: &[
            "struct Count {",
            "  int v = $constant;",
            "  Count() {} Count(int x) : Count() { if (x > v) v = x; } Count(const Count &) : v($constant) {}",
            "  void operator=(const Count &o) { v = o.v / 2 + 1; }",
            "  int &operator*() { return v; } operator int() const { return v + 1; }",
            "};",
        ],
        locals: &["Count count($value), second = count;"],
        places: &["count.v", "*second"],
        values: &["int(count)", "Count($constant).v"],
        statements: &["count = second;", "second = $value;", "$place = count;"],
    },
    // Destructors.
    Feature {
        definitions: &[
            "struct Restore { int &at, old; Restore(int &x) : at(x), old(x) {} ~Restore() { at = old; } };",
            "struct Commit { int *at; ~Commit() { *at = $constant; } };",
        ],
        statements: &[
            "{ Restore guard($place); $place = $value; }",
            "{ Commit commit{&$place}; $place = $value; }",
            "Commit{&$place};",
        ],
        ..NOTHING
    },
    // Exceptions.
    Feature {
        definitions: &[
            "void attempt(int &x, bool fails) { x = $constant; if (fails) throw $constant; x = $constant; }",
        ],
        statements: &[
            "try { attempt($place, $condition); $place = $value; } catch (int) {}",
            "try { attempt($place, $condition); } catch (int thrown) { $place = thrown; }",
        ],
        ..NOTHING
    },
    // Overloads by type.
    Feature {
        definitions: &[
            "int width(int) { return $constant; }",
            "int width(long, int more = $constant) { return more; }",
            "int width(double) { return $constant; }",
            "template <class T> int width(T *) { return $constant; }",
        ],
        values: &[
            "width($place)",
            "width($place + 1L)",
            "width(1.0f)",
            "width('x')",
            "width(&$place)",
            "width(1, $constant)",
        ],
        statements: &["$place = width(short(1));"],
        ..NOTHING
    },
    // Overloads by constness and value category.
    Feature {
        definitions: &[
            "void touch(int &x) { x = $constant; }",
            "void touch(const int &) {}",
            "struct Cell {",
            "  int v = $constant; mutable int cache = $constant;",
            "  void poke() { v = $constant; } void poke() const { cache = $constant; }",
            "};",
        ],
        locals: &["Cell cell;", "const Cell &frozen = cell;"],
        places: &["cell.v", "frozen.cache"],
        statements: &["touch($place);", "touch(+$place);", "cell.poke();", "frozen.poke();"],
        ..NOTHING
    },
    // Namespaces and shadowing.
    Feature {
        definitions: &[
            "namespace host { int block = $constant; struct Tag {}; void reset(Tag, int &x) { x = $constant; } }",
            "namespace card { int block = $constant; void grow() { block = $constant; } }",
            "template <class T> void reset(T, int &x) { x = $constant; }",
        ],
        locals: &["using host::block;"],
        places: &["block", "host::block", "card::block"],
        statements: &[
            "card::grow();",
            "reset(host::Tag{}, $place);",
            "reset(0, $place);",
            "{ using card::block; block = $value; }",
            "{ int block = $constant; $place = block; }",
        ],
        ..NOTHING
    },
    // Templates.
    Feature {
        definitions: &[
            "template <class T> struct Tile { static inline int size = $constant; };",
            "template <class T> struct Tile<T *> { static inline int size = $constant; };",
            "template <class... T> void set_all(int v, T &&...each) { ((each = v), ...); }",
        ],
        places: &["Tile<int>::size", "Tile<long>::size", "Tile<int *>::size"],
        statements: &["set_all($value, $place, $place);", "set_all($value, +$place);"],
        ..NOTHING
    },
    // Globals.
    Feature {
        definitions: &[
            "int global = $constant, *chosen = &global;",
            "void configure(int v) { global = v; }",
            "void around(int &x) { x = $constant; *chosen = $constant; x += 1; }",
        ],
        locals: &["chosen = &$place;"],
        places: &["global", "*chosen"],
        statements: &["configure($value);", "around($place);", "chosen = &global;", "chosen = &$place;"],
        ..NOTHING
    },
    // Local statics.
    Feature {
        definitions: &[
            "int &setting() { static int v = $constant; return v; }",
            "int first(int x) { static const int kept = x; return kept; }",
            "int previous(int x) { static int last = $constant; int old = last; last = x; return old; }",
        ],
        locals: &["static int lasting = $value;"],
        places: &["setting()", "lasting"],
        statements: &["$place = first($value);", "$place = previous($value);", "setting() = $value;"],
        ..NOTHING
    },
    // Static members.
    Feature {
        definitions: &[
            "struct Pool { static int size; Pool() {} Pool(int v) { size = v; } static void reset() { size = 40; } };",
            "int Pool::size = $constant;",
        ],
        locals: &["Pool pool, other_pool;"],
        places: &["Pool::size", "pool.size", "other_pool.size"],
        statements: &["Pool::reset();", "Pool{$value};", "pool = other_pool;"],
        ..NOTHING
    },
    // Lambdas that capture by reference.
    Feature {
        definitions: &["template <class F> void repeat(int times, F f) { for (int j = 0; j < times; j++) f(); }"],
        locals: &[
            "auto act = [&] { $statement };",
            "auto peek = [&] { return $read; };",
            "auto write = [&to = $place](auto v) { to = v; };",
        ],
        values: &["peek()"],
        statements: &["act();", "write($value);", "repeat(n % 3, act);", "repeat(2, [&] { $place = $value; });"],
        ..NOTHING
    },
    // Lambdas that capture by value.
    Feature {
        locals: &[
            "auto early = [=] { return a; };",
            "auto next = [v = $read]() mutable { return v += 32; };",
            "auto store = [at = &$place](int v) { *at = v; };",
        ],
        values: &["early()"],
        statements: &[
            "$place = next();",
            "{ auto again = next; again(); }",
            "store($value);",
            "[b]() mutable { b = $constant; }();",
        ],
        ..NOTHING
    },
    // Function pointers.
    Feature {
        definitions: &["void widen(int &x) { x = $constant; }", "void narrow(int &x) { x /= 2; }"],
        locals: &["void (*policy)(int &) = narrow;"],
        statements: &[
            "policy($place);",
            "policy = widen;",
            "policy = [](int &x) { x += 1; };",
            "($condition ? widen : policy)($place);",
        ],
        ..NOTHING
    },
    // Launches away from `run`.
    Feature {
        definitions: &[
            "void start(const int &size, int &other) { other = $constant; k<<<1, size>>>(); }",
            "struct Job { int size = $constant; void submit() const { k<<<1, size>>>(); } };",
        ],
        locals: &["Job job;", "auto go = [&] { k<<<1, $read>>>(); };"],
        places: &["job.size"],
        statements: &["start($read, $place);", "job.submit();", "go();"],
        ..NOTHING
    },
    // Unseen code that writes at once.
    Feature {
        definitions: &[
            "#include \"library.h\"",
            "extern \"C\" { void lib_fetch(int *); void lib_print(const int *); }",
        ],
        locals: &["lib::Reader reader;"],
        statements: &[
            "lib::tune($place);",
            "lib::query(\"size\", &$place);",
            "lib_fetch(&$place);",
            "lib_print(&$place);",
            "LIB_READ($place);",
            "lib::same($place) = $value;",
            "reader >> $place;",
            "reader.at(\"size\").get_to($place);",
        ],
        ..NOTHING
    },
    // Unseen code that is given objects.
    Feature {
        definitions: &["#include \"library.h\"", "struct Options { int size; int *target; };"],
        locals: &["Options options{$value, &$place};"],
        places: &["options.size"],
        statements: &[
            "lib::load(options);",
            "lib::follow(options);",
            "options.target = &$place;",
            "lib::with_best([&](int best) { $place = best; });",
        ],
        ..NOTHING
    },
    // An unseen object that keeps a pointer.
    Feature {
        definitions: &["#include \"library.h\""],
        locals: &["lib::Parser parser;", "parser.add($place);"],
        statements: &["parser.add(&$place);", "parser.parse();", "{ lib::Scope scope($place); $place = $value; }"],
        ..NOTHING
    },
    // Unseen functions that keep a pointer or a lambda.
    Feature {
        definitions: &["#include \"library.h\""],
        locals: &["auto on_change = [&](int v) { $place = v; };", "lib::listen(on_change);", "lib::watch(&$place);"],
        statements: &["lib::refresh();", "lib::notify();", "$place = $value;"],
        ..NOTHING
    },
    // An unseen base.
    Feature {
        definitions: &[
            "#include \"library.h\"",
            "struct App : lib::Plugin { int size = $constant; void configure(int v) override { size = v; } };",
        ],
        locals: &["App app;"],
        places: &["app.size", "app.threads"],
        statements: &["app.start();", "app.configure($value);", "app.threads = $value;"],
        ..NOTHING
    },
];
